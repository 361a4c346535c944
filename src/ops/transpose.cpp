#include "ops/transpose.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace burnish::ops {
namespace {

Value move_channels(Value x, ChannelMove move) {
  ensure(x.rank() > 2, "an image has a batch, channels and spatial axes");
  std::vector<int> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  Transpose op(move == ChannelMove::to_first ? order : inverse_order(order));
  op.channel_move = move;
  return add_op(std::move(op), {x});
}

}  // namespace

std::string Transpose::attributes() const { return fmt::format("{}", fmt::join(order, ",")); }

std::vector<TensorType> Transpose::infer(std::span<const TensorType> in,
                                         Requirements& needs) const {
  std::vector<int> axes(in[0].shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  needs.need(boolean(std::ranges::is_permutation(order, axes)),
             fmt::format("[{}] is no order of the axes of {}", attributes(), to_string(in[0])));
  Shape shape;
  for (const int axis : order) shape.push_back(in[0].dim(axis));
  return {{in[0].dtype, shape}};
}

Exprs Transpose::compute(const Indices& at, std::span<const Operand> in) const {
  Indices indices(at.size());
  for (size_t i = 0; i < at.size(); ++i) indices[order[i]] = at[i];
  return {in[0](indices)};
}

Value transpose(Value x, std::vector<int> order) {
  return add_op(Transpose(std::move(order)), {x});
}

std::vector<int> inverse_order(const std::vector<int>& order) {
  std::vector<int> inverse(order.size());
  for (int i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
  return inverse;
}

Value channels_first(Value x) { return move_channels(x, ChannelMove::to_first); }
Value channels_last(Value x) { return move_channels(x, ChannelMove::to_last); }

}  // namespace burnish::ops
