// y[a, i, b] = reduction over j <= i of x[a, j, b]
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Cumulate final : Op {
  Reducer reducer;

  explicit Cumulate(Reducer reducer) : reducer(reducer) {}
  std::string name() const override { return "cumulate"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::sequential; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Stmt loops(std::span<const Buffer> in, std::span<const Buffer> out) const override;
};

// Running sums, products or extremes along one axis of a tensor of any rank.
Value cumulate(Value x, Reducer reducer, int axis);

}  // namespace burnish::ops
