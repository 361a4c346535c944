// Between real numbers and the integers that stand for them: real = (stored - zero_point) * scale.
//
// The scale is ordinary arithmetic around these two. A zero point has the type of what is stored,
// and broadcasts as in NumPy.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

// Rounds float32 steps, ties to even, adds the zero point, and saturates.
struct Quantize final : Op {
  std::string name() const override { return "quantize"; }
  Pattern pattern() const override { return Pattern::elementwise; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// Back to steps: what is stored, less the zero point, as int32.
struct Centre final : Op {
  std::string name() const override { return "centre"; }
  Pattern pattern() const override { return Pattern::elementwise; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value quantize(Value x, Value scale, Value zero_point);
Value centre(Value stored, Value zero_point);
Value dequantize(Value stored, Value scale, Value zero_point);

}  // namespace burnish::ops
