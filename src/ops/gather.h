// y[a..., p..., b...] = x[a..., positions[p...], b...]
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Gather final : Op {
  int axis;

  explicit Gather(int axis) : axis(axis) {}
  std::string name() const override { return "gather"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// A negative position counts from the end, and one that is still outside takes the nearest element.
Value gather(Value x, Value positions, int axis);

}  // namespace burnish::ops
