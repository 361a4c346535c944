// y[..., m, n] = sum over k of a[..., m, k] * b[..., k, n], where the leading axes broadcast.
#pragma once

#include "ops/product.h"

namespace burnish::ops {

struct MatMul final : Product {
  std::string name() const override { return "matmul"; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// Both have two axes or more.
Value matmul(Value a, Value b);

}  // namespace burnish::ops
