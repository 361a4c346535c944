#include "ops/pool.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {

std::string Pool::attributes() const {
  return fmt::format("{} of {}, {}", to_string(reducer), to_string(size), to_string(window));
}

std::vector<TensorType> Pool::infer(std::span<const TensorType> in, Requirements& needs) const {
  const TensorType& x = in[0];
  needs.need(boolean(x.rank() >= 3), fmt::format("{} has no spatial axes to pool", to_string(x)));
  return {{x.dtype, window.slide(x.shape, size, x.dim(1), needs)}};
}

Exprs Pool::compute(const Indices& at, std::span<const Operand> in) const {
  return {reduce(reducer, size,
                 [&](const Indices& tap) { return in[0](window.element(at, at[1], tap)); })};
}

Value pool(Value x, Reducer reducer, Shape size, Window window) {
  return add_op(Pool(reducer, std::move(size), std::move(window)), {x});
}

}  // namespace burnish::ops
