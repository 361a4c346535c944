#include "ops/iota.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {

std::string Iota::attributes() const { return to_string(count); }

std::vector<TensorType> Iota::infer(std::span<const TensorType> /*in*/, Requirements& needs) const {
  needs.need(is_less(-1, count), fmt::format("cannot count to {}", to_string(count)));
  return {{DType::i64, {count}}};
}

Exprs Iota::compute(const Indices& at, std::span<const Operand> /*in*/) const {
  return {index_value(at[0])};
}

Value iota(Graph& graph, const Index& count) {
  return graph.add_node(std::make_shared<const Iota>(count), {}).at(0);
}

}  // namespace burnish::ops
