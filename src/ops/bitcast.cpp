#include "ops/bitcast.h"

#include <fmt/format.h>

namespace burnish::ops {

std::vector<TensorType> Bitcast::infer(std::span<const TensorType> in, Requirements& needs) const {
  needs.need(boolean(size_bytes(dtype) == size_bytes(in[0].dtype)),
             fmt::format("{} and {} differ in width", to_string(in[0].dtype), to_string(dtype)));
  return {{dtype, in[0].shape}};
}

Exprs Bitcast::compute(const Indices& at, std::span<const Operand> in) const {
  const bool has_boolean = dtype == DType::boolean || in[0].dtype == DType::boolean;
  return {has_boolean ? burnish::cast(dtype, in[0](at)) : burnish::bitcast(dtype, in[0](at))};
}

Value bitcast(Value x, DType dtype) { return dtype == x.dtype() ? x : add_op(Bitcast(dtype), {x}); }

}  // namespace burnish::ops
