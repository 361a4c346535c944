// A float32 that passes for a half-precision value. Unlike a cast it need not round, so the numbers
// that a front end adds to a model, such as an epsilon or a count, keep their precision and range.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Relabel final : Op {
  DType dtype;

  explicit Relabel(DType dtype) : dtype(dtype) {}
  std::string name() const override { return "relabel"; }
  std::string attributes() const override { return std::string(to_string(dtype)); }
  Pattern pattern() const override { return Pattern::elementwise; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// A cast, but to a half type one that need not round.
Value relabel(Value x, DType dtype);

}  // namespace burnish::ops
