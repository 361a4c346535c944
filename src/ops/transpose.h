// Axis i of the result is axis `order[i]` of the input.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Transpose final : Op {
  std::vector<int> order;

  explicit Transpose(std::vector<int> order) : order(std::move(order)) {}
  std::string name() const override { return "transpose"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value transpose(Value x, std::vector<int> order);

}  // namespace burnish::ops
