// The same elements in row-major order, under another shape.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Reshape final : Op {
  Shape shape;

  explicit Reshape(Shape shape) : shape(std::move(shape)) {}
  std::string name() const override { return "reshape"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value reshape(Value x, Shape shape);

}  // namespace burnish::ops
