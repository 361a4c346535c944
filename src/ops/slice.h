// y[..., i, ...] = x[..., start + i * step, ...], for `count` values of i along one axis.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Slice final : Op {
  int axis;
  Index start;
  Index count;
  int64_t step;

  Slice(int axis, Index start, Index count, int64_t step)
      : axis(axis), start(std::move(start)), count(std::move(count)), step(step) {}
  std::string name() const override { return "slice"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// Every element taken must exist: clamping is for the caller. The step may be negative.
Value slice(Value x, int axis, const Index& start, const Index& count, int64_t step = 1);

}  // namespace burnish::ops
