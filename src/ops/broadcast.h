// Repeats a tensor along the axes where it has one element.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Broadcast final : Op {
  Shape shape;

  explicit Broadcast(Shape shape) : shape(std::move(shape)) {}
  std::string name() const override { return "broadcast"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// To what `x` and `shape` broadcast to together.
Value broadcast(Value x, const Shape& shape);

// Shapes line up at their last axes. Only a dimension that is the constant 1 stretches.
Shape broadcast_shapes(const Shape& a, const Shape& b, Requirements& needs);
Indices broadcast_indices(const Indices& at, const Shape& shape);

}  // namespace burnish::ops
