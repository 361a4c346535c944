#include <algorithm>
#include <bit>

#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/shapes.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/sides.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::tensorflow::convert {
namespace {

using spell::is_negative;

constexpr size_t most_subscripts = 32;

Items concat_along(Call& call, size_t axis_position) {
  Values parts = call.inputs();
  if (parts.size() < 2) throw invalid("it has nothing to join");
  parts.erase(parts.begin() + static_cast<ptrdiff_t>(axis_position));
  return {spell::join(parts, call.axis(axis_position, parts[0].rank()))};
}

// x[start:end:step], where either end may be left open.
Value python_slice(Value x, int axis, const std::optional<Index>& start,
                   const std::optional<Index>& end, const Index& step) {
  const Index size = x.dim(axis), backward = is_negative(step);
  if (!start && !end && step == 1) return x;
  const Index stop = end.value_or(size - backward * (2 * size + 1));
  // Going backward from before the first element takes nothing, as stopping at the last does.
  const Index is_empty = start ? backward * is_negative(*start + size) : 0;
  return spell::slice_between(x, axis, start.value_or(-backward), stop - is_empty * (stop + 1),
                              step);
}

}  // namespace

Items concat(Call& call) { return concat_along(call, call.items().size() - 1); }
Items concat_axis_first(Call& call) { return concat_along(call, 0); }

Items mirror_pad(Call& call) {
  Value x = call.input(0);
  const auto [before, after] = read_sides(call, 1, 0, x.rank(), x.rank());
  if (call.choice<bool>("mode", {{"REFLECT", true}, {"SYMMETRIC", false}}))
    return {spell::pad_or_crop(x, before, after, ops::PadMode::reflect)};
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Value head = ops::slice(x, axis, before[axis] - 1, before[axis], -1);
    x = spell::join({head, x, ops::slice(x, axis, x.dim(axis) - 1, after[axis], -1)}, axis);
  }
  return {x};
}

Items pack(Call& call) {
  Values parts = call.inputs();
  const int rank = parts[0].rank(), axis = to_axis(call.integer("axis", 0), rank + 1);
  for (Value& part : parts) {
    spell::need_rank(part, rank, rank, "tensors of one shape");
    part = spell::unsqueeze(part, {axis});
  }
  return {spell::join(parts, axis)};
}

Items pad(Call& call) {
  const Value x = call.input(0);
  const auto [before, after] = read_sides(call, 1, 0, x.rank(), x.rank());
  const std::optional<Value> fill = call.optional_input(2);
  return {fill ? spell::pad_with(x, before, after, *fill, call.known())
               : spell::pad_or_crop(x, before, after)};
}

Items reverse(Call& call) {
  Value x = call.input(0);
  for (const int axis : call.axes(1, x.rank())) x = spell::reverse(x, axis);
  return {x};
}

Items reverse_sequence(Call& call) {
  const Value x = call.input(0);
  const int batch = to_axis(call.integer("batch_dim", 0), x.rank());
  return {
      spell::reverse_prefixes(x, call.input(1), batch, to_axis(call.integer("seq_dim"), x.rank()))};
}

Items roll(Call& call) {
  Value x = call.input(0);
  const Indices axes = call.indices(call.input(2), "its axes");
  const Indices shifts =
      with_length(call.indices(call.input(1), "its shifts"), axes.size(), "shifts");
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = to_axis(spell::need_constant(axes[i], "an axis"), x.rank());
    const Index moved = mod(shifts[i], max(x.dim(axis), 1)), kept = x.dim(axis) - moved;
    x = spell::join({ops::slice(x, axis, kept, moved), ops::slice(x, axis, 0, kept)}, axis);
  }
  return {x};
}

Items slice(Call& call) {
  Value x = call.input(0);
  const Indices starts =
      with_length(call.indices(call.input(1), "its begin", spell::any_size), x.rank(), "begin");
  const Indices sizes = with_length(
      call.indices(call.input(2), "its size", {-1, spell::any_size.high}), x.rank(), "size");
  for (int axis = 0; axis < x.rank(); ++axis) {
    // A size of -1 takes the rest.
    const Index count = sizes[axis] + is_negative(sizes[axis]) * (x.dim(axis) - starts[axis] + 1);
    if (starts[axis] != 0 || count != x.dim(axis))
      x = ops::slice(x, axis, starts[axis], spell::settle(call.graph(), count, "a size"));
  }
  return {x};
}

Items split(Call& call) {
  const Value x = call.input(1);
  const int axis = call.axis(0, x.rank());
  const int64_t parts = call.count("num_split");
  return to_items(spell::split(x, axis, Indices(parts, floor_div(x.dim(axis), parts))));
}

Items split_sizes(Call& call) {
  const Value x = call.input(0);
  const int axis = call.axis(2, x.rank());
  Indices sizes = with_length(call.indices(call.input(1), "its sizes", spell::any_size),
                              call.count("num_split"), "sizes");
  if (const auto rest = std::ranges::find(sizes, Index(-1)); rest != sizes.end()) {
    Index left = x.dim(axis) - 1;
    for (const Index& size : sizes) left = left - size;
    *rest = left;
  }
  return to_items(spell::split(x, axis, sizes));
}

// Entry i of the three lists is the i-th subscript of Python's x[a:b:c, d, ..., None], and bit i of
// each mask says what kind of subscript it is.
Items strided_slice(Call& call) {
  Value x = call.input(0);
  const Indices starts = call.indices(call.input(1), "its begin");
  const size_t count = starts.size();
  const Indices ends = with_length(call.indices(call.input(2), "its end"), count, "end");
  const Indices steps = with_length(call.indices(call.input(3), "its strides"), count, "strides");
  if (count > most_subscripts) throw invalid("it has more than 32 subscripts");
  const auto mask = [&](std::string_view name) {
    return static_cast<uint64_t>(call.integer(name, 0)) & ((uint64_t{1} << count) - 1);
  };
  const uint64_t open_starts = mask("begin_mask"), open_ends = mask("end_mask"),
                 ellipsis = mask("ellipsis_mask");
  const uint64_t added = mask("new_axis_mask") & ~ellipsis, dropped = mask("shrink_axis_mask");
  const int unnamed_axes = x.rank() - static_cast<int>(count) + std::popcount(added | ellipsis);
  if (std::popcount(ellipsis) > 1 || unnamed_axes < 0)
    throw invalid("its subscripts do not fit its input");

  // The slices come first, so that the axes then change in one reshape.
  std::vector<int> gone, fresh;
  for (int i = 0, axis = 0; i < std::ssize(starts); ++i) {
    const auto has = [&](uint64_t bits) { return (bits >> i & 1) != 0; };
    if (has(ellipsis)) {
      axis += unnamed_axes;
    } else if (has(added)) {
      fresh.push_back(axis - static_cast<int>(gone.size()) + static_cast<int>(fresh.size()));
    } else if (has(dropped)) {
      x = ops::slice(x, axis, starts[i] + is_negative(starts[i]) * x.dim(axis), 1);
      gone.push_back(axis++);
    } else {
      x = python_slice(x, axis++, has(open_starts) ? std::nullopt : std::optional(starts[i]),
                       has(open_ends) ? std::nullopt : std::optional(ends[i]), steps[i]);
    }
  }
  return {spell::unsqueeze(spell::squeeze(x, gone), fresh)};
}

Items tile(Call& call) {
  const Value x = call.input(0);
  return {spell::tile(x, with_length(call.indices(call.input(1), "its multiples", spell::any_size),
                                     x.rank(), "multiples"))};
}

Items transpose(Call& call) {
  const Value x = call.input(0);
  return {ops::transpose(x, to_axes(call.indices(call.input(1), "its order"), x.rank()))};
}

Items unpack(Call& call) {
  const Value x = call.input(0);
  const int axis = to_axis(call.integer("axis", 0), x.rank());
  Values parts = spell::split(x, axis, Indices(call.count("num"), 1));
  for (Value& part : parts) part = spell::squeeze(part, {axis});
  return to_items(parts);
}

}  // namespace burnish::tensorflow::convert
