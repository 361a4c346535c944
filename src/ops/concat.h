// Joins tensors along one axis.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Concat final : Op {
  int axis;

  explicit Concat(int axis) : axis(axis) {}
  std::string name() const override { return "concat"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value concat(const Values& parts, int axis);

}  // namespace burnish::ops
