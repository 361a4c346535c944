// An i64 vector of sizes, which may be symbolic: what a model gets when it asks for a shape.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Sizes final : Op {
  Indices values;

  explicit Sizes(Indices values) : values(std::move(values)) {}
  std::string name() const override { return "sizes"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// A constant, if all the values are.
Value sizes(Graph& graph, Indices values);

}  // namespace burnish::ops
