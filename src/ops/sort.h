// For each row of a matrix, the i64 positions of its elements in sorted order.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

// Its second output is its own working memory.
struct Sort final : Op {
  bool descending;

  explicit Sort(bool descending) : descending(descending) {}
  std::string name() const override { return "sort"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::sequential; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Stmt loops(std::span<const Buffer> in, std::span<const Buffer> out) const override;
};

// Along the last axis of a tensor of any rank. Equal elements keep their order, and NaN is the
// largest.
Value sorted_order(Value x, bool descending = false);

}  // namespace burnish::ops
