// y[..., m, n] = sum over k of a[..., m, k] * b[..., k, n], where the leading axes broadcast.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct MatMul final : Op {
  std::string name() const override { return "matmul"; }
  Pattern pattern() const override { return Pattern::reuse; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// Both have two axes or more.
Value matmul(Value a, Value b);

}  // namespace burnish::ops
