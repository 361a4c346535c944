#include "frontend/spell/windows.h"

#include <fmt/format.h>

#include <limits>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/measured.h"
#include "ops/broadcast.h"
#include "ops/conv.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/scatter.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::spell {
namespace {

Indices with_front(Indices spatial, const Index& batch_and_channel) {
  spatial.insert(spatial.begin(), 2, batch_and_channel);
  return spatial;
}

Value pad_image(Value x, const Indices& before, const Indices& after, double fill = 0) {
  return pad_or_crop(x, with_front(before, 0), with_front(after, 0), ops::PadMode::constant, fill);
}

Value add_bias(Value x, std::optional<Value> bias) { return bias ? x + per_channel(*bias, x) : x; }

// The padding after each axis that makes room for the overhang.
Indices room_after(Value x, const Sliding& sliding, Overhang overhang) {
  Indices after = sliding.after;
  for (size_t i = 0; overhang == Overhang::keep && i < after.size(); ++i) {
    const int64_t stride = sliding.window.strides[i];
    after[i] = min(after[i] + stride - 1, sliding.span(i) - 1);
    const Index unused =
        mod(sliding.before[i] + x.shape()[i + 2] + after[i] - sliding.span(i), stride);
    if (unused.is_constant()) after[i] = max(after[i] - unused, 0);
  }
  return after;
}

Value pool(Value x, Reducer reducer, double fill, const Sliding& sliding, Overhang overhang) {
  return ops::pool(pad_image(x, sliding.before, room_after(x, sliding, overhang), fill), reducer,
                   sliding.size, sliding.window);
}

// The number of each element of a tensor of `shape`, padded with `outside`, under each tap at each
// place: [batch, channels, taps..., places...].
Value window_positions(Graph& graph, const Shape& shape, const Sliding& sliding, Overhang overhang,
                       double outside) {
  Value x = ops::reshape(ops::iota(graph, product(shape)), shape);
  x = pad_image(x, sliding.before, room_after(x, sliding, overhang), outside);
  Requirements needs;
  const Shape places = sliding.window.slide(x.shape(), sliding.size, shape[1], needs);
  for (const auto& [condition, message] : needs.pending()) graph.require(condition, message);
  const int spatial = x.rank() - 2;
  std::vector<int> order = axes_between(0, 2 + 2 * spatial);
  for (int i = spatial; i-- > 0;) {
    const auto steps = [&](const Index& many, int64_t apart) {
      return ops::iota(graph, many) * static_cast<double>(apart);
    };
    const Value taps = unsqueeze(steps(sliding.size[i], sliding.window.dilations[i]), {1});
    x = ops::gather(x, taps + steps(places[i + 2], sliding.window.strides[i]), i + 2);
    order[2 + i] = 2 + 2 * i;
    order[2 + spatial + i] = 3 + 2 * i;
  }
  return ops::transpose(x, order);
}

// Puts `gap` zeros after each element of `axis`.
Value spread(Value x, int axis, int64_t gap) {
  Shape shape = x.shape();
  shape[axis] = shape[axis] * (gap + 1);
  const Indices none(x.rank() + 1);
  Indices after = none;
  after[axis + 1] = gap;
  return ops::reshape(ops::pad(unsqueeze(x, {axis + 1}), none, after), shape);
}

}  // namespace

Sliding Sliding::square(int64_t size, int64_t stride, int64_t pad, int64_t dilation) {
  return {{size, size}, {{stride, stride}, {dilation, dilation}}, {pad, pad}, {pad, pad}};
}

void Sliding::split_padding(size_t axis, const Index& total, bool odd_one_after) {
  before[axis] = odd_one_after ? floor_div(total, 2) : ceil_div(total, 2);
  after[axis] = total - before[axis];
}

void Sliding::pad_same(const Shape& image, bool odd_one_after) {
  for (size_t i = 0; i < size.size(); ++i) {
    const Index beyond_last_start = mod(image[i] - 1, window.strides[i]);
    split_padding(i, max(span(i) - 1 - beyond_last_start, 0), odd_one_after);
  }
}

Value conv(Value x, Value weights, std::optional<Value> bias, const Sliding& sliding,
           int64_t groups) {
  need_constant(x.dim(1), "the number of channels");
  return add_bias(
      ops::conv(pad_image(x, sliding.before, sliding.after), weights, sliding.window, groups),
      bias);
}

// With stride s, output q * s + r is the sum over j of x[q - j] * w[j * s + r]. So each phase r is
// an ordinary convolution with every s-th tap, reversed. All phases are computed at once, as more
// channels, and then interleaved. No zeros are put between the pixels, to be multiplied in vain.
Value conv_transpose(Value x, Value weights, std::optional<Value> bias, const Sliding& sliding,
                     int64_t groups) {
  const int spatial = x.rank() - 2;
  const std::vector<int64_t>& strides = sliding.window.strides;
  const int64_t channels = need_constant(weights.dim(0), "the number of channels");
  x.graph->require(boolean(channels % groups == 0),
                   fmt::format("{} channels do not divide into {} groups", channels, groups));

  Sliding phases{.window = {std::vector<int64_t>(spatial, 1), sliding.window.dilations}};
  Shape split{groups, channels / groups, weights.dim(1)};
  std::vector<int> phase_axes{0, 2}, tap_axes{1};
  for (int i = 0; i < spatial; ++i) {
    Index taps = sliding.size[i];
    if (int64_t& dilation = phases.window.dilations[i]; strides[i] > 1 && dilation > 1) {
      taps = sliding.span(i);
      weights = ops::slice(spread(weights, i + 2, dilation - 1), i + 2, 0, taps);
      dilation = 1;
    }
    phases.size.push_back(ceil_div(taps, strides[i]));
    phases.before.push_back(phases.span(i) - 1);
    phases.after.push_back(phases.span(i) - 1);
    Indices filler(spatial);
    filler[i] = round_up(taps, strides[i]) - taps;
    weights = pad_image(weights, Indices(spatial), filler);
    split.insert(split.end(), {phases.size[i], strides[i]});
    tap_axes.push_back(3 + 2 * i);
    phase_axes.push_back(4 + 2 * i);
  }
  Shape merged{groups * weights.dim(1) * product(to_shape(strides)), channels / groups};
  merged.insert(merged.end(), phases.size.begin(), phases.size.end());
  phase_axes.insert(phase_axes.end(), tap_axes.begin(), tap_axes.end());
  weights = ops::reshape(ops::transpose(ops::reshape(weights, split), phase_axes), merged);
  for (int i = 0; i < spatial; ++i) weights = reverse(weights, i + 2);

  const Value full = depth_to_space(conv(x, weights, std::nullopt, phases, groups), strides,
                                    DepthOrder::channel_major);
  Indices before, after;
  for (int i = 0; i < spatial; ++i) {
    const Index reached = (x.dim(i + 2) - 1) * strides[i] + sliding.span(i);
    before.push_back(-sliding.before[i]);
    after.push_back(reached - full.dim(i + 2) - sliding.after[i]);
  }
  return add_bias(pad_image(full, before, after), bias);
}

Value max_pool(Value x, const Sliding& sliding, Overhang overhang) {
  return pool(x, Reducer::max, -std::numeric_limits<double>::infinity(), sliding, overhang);
}

Value peak_positions(Value x, Value peaks, const Sliding& sliding, Overhang overhang) {
  constexpr double nowhere = 0x1p53;
  const Value positions = window_positions(*x.graph, x.shape(), sliding, overhang, nowhere);
  const std::vector<int> taps = axes_between(2, x.rank());
  const Value values = ops::gather(as_vector(x), positions, 0);
  const Value is_unordered = is_nan(values);
  const Value is_peak = either(equal(values, unsqueeze(peaks, taps)), is_unordered);
  const Value found = select(is_peak, positions, number(positions, nowhere));
  return squeeze(ops::reduce(found, Reducer::min, taps), taps);
}

Value sum_pool(Value x, const Sliding& sliding, Overhang overhang) {
  return pool(x, Reducer::sum, 0, sliding, overhang);
}

// The channels become the rows of a one-channel image, for a window to slide over.
Value sum_across_channels(Value x, int64_t size) {
  const Value image =
      ops::reshape(x, {x.dim(0), 1, x.dim(1), product(dims_between(x, 2, x.rank()))});
  const Sliding rows{{size, 1}, {{1, 1}, {1, 1}}, {(size - 1) / 2, 0}, {size / 2, 0}};
  return ops::reshape(sum_pool(image, rows, Overhang::drop), x.shape());
}

Value average_pool(Value x, const Sliding& sliding, Overhang overhang, bool count_padding) {
  const Value sums = sum_pool(x, sliding, overhang);
  // The divisors are the sums of an image of ones, with zeros for what does not count.
  Shape counted = dims_between(x, 2, x.rank());
  Indices before = sliding.before, after = room_after(x, sliding, overhang);
  for (size_t i = 0; count_padding && i < counted.size(); ++i) {
    const Index declared = min(sliding.after[i], after[i]);
    counted[i] = before[i] + counted[i] + declared;
    before[i] = 0;
    after[i] = after[i] - declared;
  }
  if (before == Indices(before.size()) && after == before)
    return sums * (1.0 / static_cast<double>(product(sliding.size).constant()));
  const Value ones = ops::broadcast(number(x, 1), with_front(counted, 1));
  return sums * (1 / ops::pool(pad_image(ones, before, after), Reducer::sum, sliding.size,
                               sliding.window));
}

Value add_windows(Value columns, const Shape& image, const Sliding& sliding) {
  Graph& graph = *columns.graph;
  const Index taps = product(sliding.size), channels = floor_div(columns.dim(1), max(taps, 1));
  Shape whole = image;
  whole.insert(whole.begin(), {columns.dim(0), channels});
  require_room(graph, whole);
  const Value positions =
      window_positions(graph, with_front(image, 1), sliding, Overhang::drop, -1);
  const Index planes = columns.dim(0) * channels, cells = taps * columns.dim(2);
  graph.require(
      is_equal(channels * taps, columns.dim(1)) && is_equal(positions.type().size(), cells),
      fmt::format("{} does not hold every window of the image", to_string(columns.type())));
  const Value sums =
      ops::scatter(ops::broadcast(number(columns, 0), {product(image), planes}),
                   ops::reshape(positions, {cells}),
                   ops::transpose(ops::reshape(columns, {planes, cells}), {1, 0}), Reducer::sum);
  return ops::reshape(ops::transpose(sums, {1, 0}), whole);
}

}  // namespace burnish::spell
