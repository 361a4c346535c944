#include "ops/elementwise.h"

#include "ir/evaluate.h"
#include "ops/broadcast.h"
#include "ops/relabel.h"

namespace burnish::ops {

std::vector<TensorType> Elementwise::infer(std::span<const TensorType> in,
                                           Requirements& needs) const {
  std::vector<DType> types;
  Shape shape;
  for (const TensorType& input : in) {
    types.push_back(input.dtype);
    shape = broadcast_shapes(shape, input.shape, needs);
  }
  return {{result_type(fn, types), shape}};
}

Exprs Elementwise::compute(const Indices& at, std::span<const Operand> in) const {
  Exprs arguments;
  for (const Operand& x : in) arguments.push_back(x(broadcast_indices(at, x.shape)));
  return {call(fn, arguments)};
}

std::vector<TensorType> Cast::infer(std::span<const TensorType> in, Requirements& /*needs*/) const {
  return {{dtype, in[0].shape}};
}

Exprs Cast::compute(const Indices& at, std::span<const Operand> in) const {
  return {burnish::cast(dtype, in[0](at))};
}

Value elementwise(Fn fn, const Values& inputs) { return add_op(Elementwise(fn), inputs); }
Value cast(Value x, DType dtype) { return x.dtype() == dtype ? x : add_op(Cast(dtype), {x}); }
Value copy(Value x) { return add_op(Cast(x.dtype()), {x}); }

Value scalar(Value like, double value) {
  const Tensor tensor(is_half(like.dtype()) ? DType::f32 : like.dtype(), {});
  set_element(tensor, 0, to_scalar(tensor.dtype(), value));
  return relabel(like.graph->add_constant(tensor), like.dtype());
}

Value add(Value a, Value b) { return elementwise(Fn::add, {a, b}); }
Value sub(Value a, Value b) { return elementwise(Fn::sub, {a, b}); }
Value mul(Value a, Value b) { return elementwise(Fn::mul, {a, b}); }
Value div(Value a, Value b) { return elementwise(Fn::div, {a, b}); }
Value relu(Value x) { return elementwise(Fn::max, {x, scalar(x, 0)}); }

}  // namespace burnish::ops
