#include <algorithm>

#include "frontend/onnx/convert.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/shapes.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/transpose.h"

namespace burnish::onnx::convert {
namespace {

using ops::PadMode;
using spell::any_padding;
using spell::DepthOrder;

// Which axes a node's lists of numbers speak of.
class NamedAxes {
 public:
  // Without the list, they are the first `count`.
  NamedAxes(Call& call, size_t position, int64_t since, size_t count)
      : call_(call), rank_(call.input(0).rank()), varying_(call.varying_list(position, since)) {
    if (varying_) return;
    const std::optional<Indices> named = call.list("axes", position, since);
    Indices leading;
    while (leading.size() < count) leading.emplace_back(std::ssize(leading));
    fixed_ = to_axes(named.value_or(leading), rank_);
  }

  size_t size() const {
    return varying_ ? spell::need_constant(varying_->dim(0), "the number of its axes")
                    : fixed_.size();
  }

  // One number for every axis of the input.
  Indices spread(const Indices& values, int64_t otherwise, Interval bounds) const {
    Indices result(rank_, otherwise);
    if (!varying_) {
      for (size_t i = 0; i < fixed_.size(); ++i) result[fixed_[i]] = values[i];
      return result;
    }
    if (std::ranges::count(values, otherwise) == std::ssize(values)) {
      spell::axis_flags(*varying_, rank_);  // It checks them.
      return result;
    }
    Graph& graph = call_.graph();
    return call_.indices(
        spell::by_axis(*varying_, ops::sizes(graph, values), ops::sizes(graph, result)),
        "a number for an axis", bounds);
  }

 private:
  Call& call_;
  int rank_;
  std::optional<Value> varying_;
  std::vector<int> fixed_;
};

Values move_blocks(Call& call, decltype(spell::depth_to_space) move) {
  spell::need_rank(call.input(0), 4, 4, "an image of 4 dimensions");
  const int64_t block = call.positive("blocksize");
  return {move(call.input(0), {block, block},
               call.choice<DepthOrder>("mode", {{"DCR", DepthOrder::block_major},
                                                {"CRD", DepthOrder::channel_major}}))};
}

Indices even_parts(Call& call, const Index& size) {
  const int64_t parts = call.output_count();
  if (call.positive("num_outputs", parts) != parts)
    throw invalid("its num_outputs is not its number of outputs");
  // Since opset 18 the last part may be shorter.
  Indices sizes(parts, ceil_div(size, parts));
  if (call.opset() >= 18) sizes.back() = size - sizes.back() * (parts - 1);
  return sizes;
}

}  // namespace

Values center_crop_pad(Call& call) {
  const Value x = call.input(0);
  const auto* named = call.attribute<std::vector<int64_t>>("axes");
  const std::vector<int> axes =
      named ? to_axes(to_shape(*named), x.rank()) : spell::axes_between(0, x.rank());
  const Indices sizes =
      with_length(call.indices(call.input(1), "its shape", spell::any_size), axes.size(), "shape");
  Shape shape = x.shape();
  Indices before(x.rank()), after(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const Index growth = sizes[i] - x.dim(axes[i]);
    before[axes[i]] = floor_div(max(growth, 0), 2) - floor_div(max(-growth, 0), 2);
    after[axes[i]] = growth - before[axes[i]];
    shape[axes[i]] = sizes[i];
  }
  return {ops::reshape(spell::pad_or_crop(x, before, after), shape)};
}

Values concat(Call& call) {
  const Values parts = call.inputs();
  return {spell::join(parts, to_axis(call.integer("axis"), parts[0].rank()))};
}

Values depth_to_space(Call& call) { return move_blocks(call, spell::depth_to_space); }
Values space_to_depth(Call& call) { return move_blocks(call, spell::space_to_depth); }

Values expand(Call& call) {
  return {spell::expand(call.input(0), call.indices(call.input(1), "its shape", spell::any_size))};
}

Values gather(Call& call) {
  const Value x = call.input(0);
  return {spell::gather_slices(x, call.input(1), to_axis(call.integer("axis", 0), x.rank()))};
}

Values pad(Call& call) {
  const Value x = call.input(0);
  const auto mode = call.choice<PadMode>("mode", {{"constant", PadMode::constant},
                                                  {"reflect", PadMode::reflect},
                                                  {"edge", PadMode::edge},
                                                  {"wrap", PadMode::wrap}});
  const NamedAxes axes(call, 3, 18, x.rank());
  const Indices pads = with_length(call.list("pads", 1, 11, any_padding), 2 * axes.size(), "pads");
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  const Indices before = axes.spread({pads.begin(), middle}, 0, any_padding);
  const Indices after = axes.spread({middle, pads.end()}, 0, any_padding);

  if (call.opset() < 11) return {spell::pad_or_crop(x, before, after, mode, call.real("value", 0))};
  const std::optional<Value> fill = call.optional_input(2);
  if (!fill || fill->type().size() == 0 || mode != PadMode::constant)
    return {spell::pad_or_crop(x, before, after, mode)};
  return {spell::pad_with(x, before, after, *fill, call.known())};
}

Values slice(Call& call) {
  Value x = call.input(0);
  const std::optional<Indices> starts = call.list("starts", 1, 10);
  if (!starts) throw invalid("it has no starts");
  const size_t count = starts->size();
  const NamedAxes axes(call, 3, 10, count);
  if (axes.size() != count) throw invalid("it needs as many axes as starts");
  const auto spread = [&](std::optional<Indices> list, std::string_view name, int64_t otherwise) {
    return axes.spread(with_length(std::move(list), count, name), otherwise, spell::any_integer);
  };
  const Indices firsts = spread(starts, "starts", 0);
  const Indices ends = spread(call.list("ends", 2, 10), "ends", spell::any_integer.high);
  const Indices steps = spread(call.list("steps", 4, 10).value_or(Indices(count, 1)), "steps", 1);
  for (int axis = 0; axis < x.rank(); ++axis)
    if (firsts[axis] != 0 || ends[axis] != spell::any_integer.high || steps[axis] != 1)
      x = spell::slice_between(x, axis, firsts[axis], ends[axis], steps[axis]);
  return {x};
}

Values split(Call& call) {
  const Value x = call.input(0);
  const int axis = to_axis(call.integer("axis", 0), x.rank());
  const Indices given = call.list("split", 1, 13, spell::any_size).value_or(Indices());
  const Indices sizes = given.empty() ? even_parts(call, x.dim(axis))
                                      : with_length(given, call.output_count(), "split");
  return spell::split(x, axis, sizes);
}

Values tile(Call& call) {
  const Value x = call.input(0);
  return {spell::tile(x, with_length(call.indices(call.input(1), "its repeats", spell::any_size),
                                     x.rank(), "repeats"))};
}

Values transpose(Call& call) {
  const Value x = call.input(0);
  if (const auto* order = call.attribute<std::vector<int64_t>>("perm"))
    return {ops::transpose(x, to_axes(to_shape(*order), x.rank()))};
  std::vector<int> reversed = spell::axes_between(0, x.rank());
  std::ranges::reverse(reversed);
  return {ops::transpose(x, reversed)};
}

}  // namespace burnish::onnx::convert
