#include "ops/quantize.h"

#include <fmt/format.h>

#include "ops/broadcast.h"
#include "ops/elementwise.h"

namespace burnish::ops {
namespace {

void need_zero_point(std::span<const TensorType> in, DType partner, Requirements& needs) {
  const std::string problem =
      fmt::format("{} cannot have the zero point {}", to_string(in[0]), to_string(in[1]));
  needs.need(boolean(in[0].dtype == partner && is_integer(in[1].dtype) &&
                     size_bytes(in[1].dtype) <= 4 && in[1].rank() <= in[0].rank()),
             problem);
  for (int axis = -in[1].rank(); axis < 0; ++axis)
    if (in[1].dim(axis) != 1) needs.need(is_equal(in[1].dim(axis), in[0].dim(axis)), problem);
}

}  // namespace

std::vector<TensorType> Quantize::infer(std::span<const TensorType> in, Requirements& needs) const {
  need_zero_point(in, DType::f32, needs);
  return {{in[1].dtype, in[0].shape}};
}

Exprs Quantize::compute(const Indices& at, std::span<const Operand> in) const {
  const Expr zero = burnish::cast(DType::f32, in[1](broadcast_indices(at, in[1].shape)));
  return {burnish::cast(in[1].dtype, call(Fn::round, {in[0](at)}) + zero)};
}

std::vector<TensorType> Centre::infer(std::span<const TensorType> in, Requirements& needs) const {
  need_zero_point(in, in[1].dtype, needs);
  return {{DType::i32, in[0].shape}};
}

Exprs Centre::compute(const Indices& at, std::span<const Operand> in) const {
  const Expr zero = in[1](broadcast_indices(at, in[1].shape));
  return {burnish::cast(DType::i32, in[0](at)) - burnish::cast(DType::i32, zero)};
}

Value quantize(Value x, Value scale, Value zero_point) {
  return add_op(Quantize(), {div(x, scale), zero_point});
}

Value centre(Value stored, Value zero_point) { return add_op(Centre(), {stored, zero_point}); }

Value dequantize(Value stored, Value scale, Value zero_point) {
  return mul(cast(centre(stored, zero_point), DType::f32), scale);
}

}  // namespace burnish::ops
