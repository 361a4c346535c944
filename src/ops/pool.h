// y[n, c, p...] = reduction over t... of x[n, c, p * stride + t * dilation...]
#pragma once

#include "graph/graph.h"
#include "ops/window.h"

namespace burnish::ops {

struct Pool final : Op {
  Reducer reducer;
  Shape size;
  Window window;

  Pool(Reducer reducer, Shape size, Window window)
      : reducer(reducer), size(std::move(size)), window(std::move(window)) {}
  std::string name() const override { return "pool"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::reuse; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value pool(Value x, Reducer reducer, Shape size, Window window);

}  // namespace burnish::ops
