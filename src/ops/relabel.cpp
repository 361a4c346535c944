#include "ops/relabel.h"

#include "ops/elementwise.h"

namespace burnish::ops {

std::vector<TensorType> Relabel::infer(std::span<const TensorType> in,
                                       Requirements& /*needs*/) const {
  return {{dtype, in[0].shape}};
}

Exprs Relabel::compute(const Indices& at, std::span<const Operand> in) const {
  return {burnish::cast(dtype, in[0](at))};
}

Value relabel(Value x, DType dtype) {
  return is_half(dtype) ? add_op(Relabel(dtype), {cast(x, DType::f32)}) : cast(x, dtype);
}

}  // namespace burnish::ops
