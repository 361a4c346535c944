// Folds whole axes, which stay in the shape with one element.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Reduce final : Op {
  // first_max and first_min give the i64 position, row-major over the axes.
  Reducer reducer;
  std::vector<int> axes;

  Reduce(Reducer reducer, std::vector<int> axes) : reducer(reducer), axes(std::move(axes)) {}
  std::string name() const override { return "reduce"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::reduction; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// The axes are distinct and not negative.
Value reduce(Value x, Reducer reducer, std::vector<int> axes);

}  // namespace burnish::ops
