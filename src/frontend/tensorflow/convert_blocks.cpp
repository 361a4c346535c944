#include "frontend/spell/axes.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/format.h"
#include "frontend/tensorflow/sides.h"
#include "ops/reshape.h"
#include "ops/transpose.h"

namespace burnish::tensorflow::convert {
namespace {

constexpr int64_t largest_block = int64_t{1} << 24;

Items move_depth(Call& call, decltype(spell::depth_to_space) move) {
  const DataFormat format(call);
  spell::need_rank(call.input(0), 4, 4, "an image of 4 dimensions");
  const int64_t block = call.positive("block_size");
  return {format.from_core(
      move(format.to_core(call.input(0)), {block, block}, spell::DepthOrder::block_major))};
}

// A block's sizes along the axes that follow the batch. The older operators have the side of a
// square as an attribute, in place of their second input.
Shape block_of(Call& call) {
  const Shape block = call.attribute<int64_t>("block_size")
                          ? Shape(2, call.positive("block_size"))
                          : call.indices(call.input(1), "its block");
  int64_t area = 1;
  for (const Index& size : block) {
    const int64_t side = spell::need_constant(size, "the size of its block");
    if (side < 1 || side > largest_block / area) throw invalid("its block has an impossible size");
    area *= side;
  }
  if (std::ssize(block) >= call.input(0).rank()) throw invalid("its block has too many axes");
  return block;
}

// With the places in a block as a part of the batch, an image is [block..., batch, places...,
// rest...]. This is the order of those axes that gives [batch, place, block, place, block...,
// rest...].
std::vector<int> interleaving(int block_rank, int rank) {
  std::vector<int> order{block_rank};
  for (int i = 0; i < block_rank; ++i) order.insert(order.end(), {block_rank + 1 + i, i});
  for (const int axis : spell::axes_between(2 * block_rank + 1, block_rank + rank))
    order.push_back(axis);
  return order;
}

Indices negated(Indices amounts) {
  for (Index& amount : amounts) amount = -amount;
  return amounts;
}

}  // namespace

Items batch_to_space(Call& call) {
  const Value x = call.input(0);
  const Shape block = block_of(call);
  const int count = static_cast<int>(block.size());
  Shape wide = x.shape();
  wide[0] = floor_div(wide[0], product(block));
  Shape split = block;
  split.insert(split.end(), wide.begin(), wide.end());
  for (int i = 0; i < count; ++i) wide[i + 1] = wide[i + 1] * block[i];
  const Value whole =
      ops::reshape(ops::transpose(ops::reshape(x, split), interleaving(count, x.rank())), wide);
  const auto [before, after] = read_sides(call, call.items().size() - 1, 1, count, x.rank());
  return {spell::pad_or_crop(whole, negated(before), negated(after))};
}

Items depth_to_space(Call& call) { return move_depth(call, spell::depth_to_space); }

Items pad_less_crops(Call& call) {
  const Value x = call.input(0);
  const auto count = static_cast<int>(call.indices(call.input(1), "its paddings").size() / 2);
  Sides pads = read_sides(call, 1, 1, count, x.rank());
  const Sides crops = read_sides(call, 2, 1, count, x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    pads.before[axis] = pads.before[axis] - crops.before[axis];
    pads.after[axis] = pads.after[axis] - crops.after[axis];
  }
  return {spell::pad_or_crop(x, pads.before, pads.after)};
}

Items space_to_batch(Call& call) {
  const Shape block = block_of(call);
  const int count = static_cast<int>(block.size()), rank = call.input(0).rank();
  const auto [before, after] = read_sides(call, call.items().size() - 1, 1, count, rank);
  const Value x = spell::pad_or_crop(call.input(0), before, after);
  Shape narrow = x.shape(), split{x.dim(0)};
  for (int axis = 1; axis < rank; ++axis) {
    if (axis <= count) narrow[axis] = floor_div(x.dim(axis), block[axis - 1]);
    split.push_back(narrow[axis]);
    if (axis <= count) split.push_back(block[axis - 1]);
  }
  narrow[0] = narrow[0] * product(block);
  return {ops::reshape(
      ops::transpose(ops::reshape(x, split), ops::inverse_order(interleaving(count, rank))),
      narrow)};
}

Items space_to_depth(Call& call) { return move_depth(call, spell::space_to_depth); }

}  // namespace burnish::tensorflow::convert
