// Axis i of the result is axis `order[i]` of the input.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

// Says that a transpose is there only because an operator wants an image's channels on axis 1.
enum class ChannelMove : uint8_t { none, to_first, to_last };

struct Transpose final : Op {
  std::vector<int> order;
  ChannelMove channel_move = ChannelMove::none;

  explicit Transpose(std::vector<int> order) : order(std::move(order)) {}
  std::string name() const override { return "transpose"; }
  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::movement; }
  std::vector<TensorType> infer(std::span<const TensorType> in, Requirements& needs) const override;
  Exprs compute(const Indices& at, std::span<const Operand> in) const override;
};

Value transpose(Value x, std::vector<int> order);
std::vector<int> inverse_order(const std::vector<int>& order);

// From [batch, spatial..., channels] to [batch, channels, spatial...], and back.
Value channels_first(Value x);
Value channels_last(Value x);

}  // namespace burnish::ops
