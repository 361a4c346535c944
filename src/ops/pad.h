// Adds elements before and after each axis.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

enum class PadMode : uint8_t {
  constant,
  edge,     // a a | a b c | c c
  reflect,  // c b | a b c | b a
  wrap,     // b c | a b c | a b
};

struct Pad final : Op {
  Indices before;
  Indices after;
  PadMode mode;
  double fill;

  Pad(Indices before, Indices after, PadMode mode, double fill)
      : before(std::move(before)), after(std::move(after)), mode(mode), fill(fill) {}
  std::string name() const override { return "pad"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

// One amount for each axis, and none negative. An infinite fill is the extreme of an integer type.
Value pad(Value x, Indices before, Indices after, PadMode mode = PadMode::constant,
          double fill = 0);

}  // namespace burnish::ops
