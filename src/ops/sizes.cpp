#include "ops/sizes.h"

#include "ir/print.h"

namespace burnish::ops {

std::string Sizes::attributes() const { return to_string(values); }

std::vector<TensorType> Sizes::infer(std::span<const TensorType> /*in*/,
                                     Requirements& /*needs*/) const {
  return {{DType::i64, {std::ssize(values)}}};
}

Exprs Sizes::compute(const Indices& at, std::span<const Operand> /*in*/) const {
  Exprs choices;
  for (const Index& value : values) choices.push_back(index_value(value));
  return {choose(at[0], choices)};
}

Value sizes(Graph& graph, Indices values) {
  if (const auto known = to_sizes(values))
    return graph.add_constant(Tensor::of(DType::i64, {std::ssize(values)}, *known));
  return graph.add_node(std::make_shared<const Sizes>(std::move(values)), {}).at(0);
}

}  // namespace burnish::ops
