// y[n, o, p...] = sum over c and t... of x[n, group(o) + c, p * stride + t * dilation...] * w[o, c,
// t...]
#pragma once

#include "ops/product.h"
#include "ops/window.h"

namespace burnish::ops {

struct Conv final : Product {
  Window window;
  int64_t groups;

  Conv(Window window, int64_t groups) : window(std::move(window)), groups(groups) {}
  std::string name() const override { return "conv"; }
  std::string attributes() const override;
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value conv(Value x, Value w, Window window, int64_t groups = 1);

}  // namespace burnish::ops
