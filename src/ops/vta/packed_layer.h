// A layer in the arithmetic and the layouts of VTA: int8 in, int32 sums, int8 out.
//
//   images    [batches, blocks of channels, rows, columns, batch, block]
//   weights   [blocks out, blocks in, taps down, taps across, block out, block in]
//   table     [blocks of channels, numbers, batch, block], in int32
//
// The last two axes are one entry of a scratchpad. Its kernel takes in no other node, since the
// accelerator could not compute one.
#pragma once

#include <array>

#include "graph/graph.h"

namespace burnish::ops {

// How a window moves along one axis, over zeros where it leaves the image.
struct Sweep {
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;

  int64_t span() const { return (taps - 1) * dilation + 1; }
};

// Its inputs are the image, the weights if it has them, the table if a step reads one, and then a
// shortcut for each step that adds one.
struct PackedLayer final : Op {
  // total = fn(total, operand)
  struct Step {
    enum class Operand : uint8_t {
      immediate,  // `value` itself.
      table,      // The channel's number at `value`.
      shortcut,   // The element of another image, times that number.
    };

    Fn fn;
    Operand operand;
    int64_t value;
  };

  std::string label;            // "conv+bias+relu".
  std::optional<Reducer> pool;  // Of each channel. With none, it is a convolution.
  std::array<Sweep, 2> window;
  std::vector<Step> steps;

  std::string name() const override { return label; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::reuse; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

}  // namespace burnish::ops
