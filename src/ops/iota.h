// The i64 vector 0, 1, 2, ...
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Iota final : Op {
  Index count;

  explicit Iota(Index count) : count(std::move(count)) {}
  std::string name() const override { return "iota"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value iota(Graph& graph, const Index& count);

}  // namespace burnish::ops
