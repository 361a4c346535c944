// y = x, and then in order for each i: y[positions[i], j] = updates[i, j], or is combined with it.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Scatter final : Op {
  std::optional<Reducer> reducer;

  explicit Scatter(std::optional<Reducer> reducer) : reducer(reducer) {}
  std::string name() const override { return "scatter"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::sequential; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Stmt loops(std::span<const Buffer> in, std::span<const Buffer> out) const override;
};

// `x` and `updates` are matrices, and `positions` an i64 vector. An update whose position is not a
// row of `x` is dropped.
Value scatter(Value x, Value positions, Value updates,
              std::optional<Reducer> reducer = std::nullopt);

}  // namespace burnish::ops
