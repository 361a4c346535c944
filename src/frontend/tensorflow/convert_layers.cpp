// TFLite's convolutions are converted here too. They alone have a bias, and the attribute
// "filter_format".
#include <fmt/format.h>

#include <algorithm>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/products.h"
#include "frontend/spell/statistics.h"
#include "frontend/spell/windows.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/format.h"
#include "frontend/tensorflow/sides.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "support/text.h"

namespace burnish::tensorflow::convert {
namespace {

using spell::Sliding;
using Sizes = std::vector<int64_t>;

Sizes only_spatial(const Sizes& all, const DataFormat& format, std::string_view name) {
  Sizes spatial = format.spatial(all);
  if (std::ranges::count(all, 1) != std::ranges::count(spatial, 1) + 2)
    throw unsupported(
        fmt::format("{} {}, across the batch or the channels,", name, format_shape(all)));
  return spatial;
}

Sizes spatial_sizes(Call& call, std::string_view name, const DataFormat& format, int rank) {
  return only_spatial(call.sizes(name, rank, 1), format, name);
}

enum class Padding : uint8_t { valid, same, listed };

// Over an image of the spatial size `image`.
Sliding padded_sliding(Call& call, const DataFormat& format, const Shape& image, Shape size,
                       ops::Window window) {
  Sliding sliding{std::move(size), std::move(window), Indices(image.size()), Indices(image.size())};
  const auto padding = call.choice<Padding>(
      "padding",
      {{"VALID", Padding::valid}, {"SAME", Padding::same}, {"EXPLICIT", Padding::listed}});
  if (padding == Padding::same) sliding.pad_same(image, true);
  if (padding != Padding::listed) return sliding;
  const int rank = static_cast<int>(image.size()) + 2;
  const Sides sides =
      to_sides(to_shape(call.sizes("explicit_paddings", size_t{2} * rank, 0)), 0, rank, rank);
  sliding.before = format.spatial(sides.before);
  sliding.after = format.spatial(sides.after);
  return sliding;
}

Shape spatial_shape(Value x) { return spell::dims_between(x, 2, x.rank()); }

Sliding filter_sliding(Call& call, const DataFormat& format, const Shape& image, Value weights) {
  const int rank = weights.rank();
  for (const Index& taps : spatial_shape(weights))
    if (spell::need_constant(taps, "the size of the filter") == 0)
      throw invalid("its filter is empty");
  return padded_sliding(call, format, image, spatial_shape(weights),
                        {spatial_sizes(call, "strides", format, rank),
                         spatial_sizes(call, "dilations", format, rank)});
}

// As [out, in, taps...].
Value to_core_filter(Call& call, Value filter, int rank) {
  spell::need_rank(filter, rank, rank, fmt::format("a filter of {} dimensions", rank));
  // The axes of the outputs and of the inputs.
  using Places = std::pair<int, int>;
  const auto [out, in] = call.choice<Places>(
      "filter_format",
      {{"HWIO", {rank - 1, rank - 2}}, {"OHWI", {0, rank - 1}}, {"IHWO", {rank - 1, 0}}});
  std::vector<int> order{out, in};
  for (int axis = 0; axis < rank; ++axis)
    if (axis != out && axis != in) order.push_back(axis);
  return ops::transpose(filter, order);
}

int64_t count_groups(const Index& channels, Value weights) {
  const int64_t each = spell::need_constant(weights.dim(1), "the number of channels");
  return std::max<int64_t>(
      spell::need_constant(channels, "the number of channels") / std::max<int64_t>(each, 1), 1);
}

Items convolve(Call& call, Value filter) {
  const DataFormat format(call);
  const Value x = format.to_core(call.input(0)), weights = to_core_filter(call, filter, x.rank());
  const Sliding sliding = filter_sliding(call, format, spatial_shape(x), weights);
  return {format.from_core(
      spell::conv(x, weights, call.optional_input(2), sliding, count_groups(x.dim(1), weights)))};
}

// MaxPoolV2 has the sizes as inputs.
Sliding pool_sliding(Call& call, const DataFormat& format, Value x) {
  const auto sizes = [&](std::string_view name, size_t position) {
    if (!call.optional_input(position)) return spatial_sizes(call, name, format, x.rank());
    Sizes all;
    for (const Index& size : with_length(call.indices(call.input(position), name), x.rank(), name))
      all.push_back(Call::checked_size(name, spell::need_constant(size, name), 1));
    return only_spatial(all, format, name);
  };
  return padded_sliding(call, format, spatial_shape(x), to_shape(sizes("ksize", 1)),
                        {sizes("strides", 2), Sizes(x.rank() - 2, 1)});
}

Value product_of(Call& call, std::string_view swaps_first, std::string_view swaps_second) {
  const auto operand = [&](size_t position, std::string_view swaps) {
    const Value x =
        ops::cast(call.input(position), call.dtype("Tout", call.input(position).dtype()));
    spell::need_rank(x, 2, x.rank(), "matrices");
    return call.flag(swaps) ? spell::transpose_matrices(x) : x;
  };
  const Value a = operand(0, swaps_first);
  return spell::matrix_product(a, operand(1, swaps_second));
}

}  // namespace

Items average_pool(Call& call) {
  const DataFormat format(call);
  const Value x = format.to_core(call.input(0));
  return {format.from_core(
      spell::average_pool(x, pool_sliding(call, format, x), spell::Overhang::drop, false))};
}

Items batch_matmul(Call& call) { return {product_of(call, "adj_x", "adj_y")}; }

Items batch_norm(Call& call) {
  call.ignore({"exponential_avg_factor"});  // It concerns the other outputs.
  const DataFormat format(call);
  const Value x = format.to_core(call.input(0));
  spell::BatchNorm parameters{call.input(1), call.input(2), call.input(3), call.input(4),
                              call.real("epsilon", 1e-4F)};
  if (!call.flag("is_training", true)) return {format.from_core(spell::batch_norm(x, parameters))};
  // With the statistics of the batch itself, which is also how TensorFlow spells a layer norm.
  std::vector<int> axes = spell::axes_between(2, x.rank());
  axes.push_back(0);
  const auto fit = [&](Value parameter) {
    return ops::cast(spell::per_channel(parameter, x), x.dtype());
  };
  const Value scaled =
      spell::standardize(x, axes, parameters.epsilon).result * fit(parameters.gamma);
  return {format.from_core(scaled + fit(parameters.beta))};
}

Items bias_add(Call& call) {
  const Value x = call.input(0), bias = call.input(1);
  spell::need_rank(bias, 1, 1, "a vector");
  return {x + (DataFormat(call).has_channels_last() ? bias : spell::per_channel(bias, x))};
}

Items conv(Call& call) {
  call.ignore({"groups"});  // The shapes tell.
  if (call.integer("batch_dims", 1) != 1) throw unsupported("a batch of several axes");
  return convolve(call, call.input(1));
}

// The gradient of the convolution that turns an image of the size in the first input into the
// third.
Items conv_transpose(Call& call) {
  const DataFormat format(call);
  const Value x = format.to_core(call.input(2)),
              weights = to_core_filter(call, call.input(1), x.rank());
  const Shape wanted = call.shape(call.input(0), "its input_sizes");
  const bool is_whole = std::ssize(wanted) != x.rank() - 2;
  const Shape image =
      is_whole ? format.spatial(with_length(wanted, x.rank(), "input_sizes")) : wanted;
  Sliding sliding = filter_sliding(call, format, image, weights);
  for (size_t i = 0; i < image.size(); ++i) {
    const Index reached = (x.shape()[i + 2] - 1) * sliding.window.strides[i] + sliding.span(i);
    sliding.after[i] = reached - sliding.before[i] - image[i];
  }
  const Index channels =
      !is_whole ? weights.dim(1) : (format.has_channels_last() ? wanted.back() : wanted[1]);
  const int64_t groups = channels.is_constant() ? count_groups(channels, weights) : 1;
  return {
      format.from_core(spell::conv_transpose(x, weights, call.optional_input(3), sliding, groups))};
}

// Its filter is [rows, columns, in, multiplier].
Items depthwise_conv(Call& call) {
  const Value filter = call.input(1);
  spell::need_rank(filter, 4, 4, "a filter of 4 dimensions");
  return convolve(
      call, ops::reshape(filter, {filter.dim(0), filter.dim(1), 1, filter.dim(2) * filter.dim(3)}));
}

Items einsum(Call& call) {
  return {spell::einsum(call.required<std::string>("equation"), call.inputs())};
}

Items global_batch_norm(Call& call) {
  const DataFormat format(call);
  const Value mean = call.input(1), gamma = call.input(4);
  const spell::BatchNorm parameters{
      call.flag("scale_after_normalization") ? gamma : spell::power(gamma, 0), call.input(3), mean,
      call.input(2), call.required<float>("variance_epsilon")};
  return {format.from_core(spell::batch_norm(format.to_core(call.input(0)), parameters))};
}

Items local_response_norm(Call& call) {
  const DataFormat format(call);
  const Value x = format.to_core(call.input(0));
  const int64_t radius = Call::checked_size("depth_radius", call.integer("depth_radius", 5), 0);
  const Value sums = spell::sum_across_channels(x * x, 2 * radius + 1);
  const Value base = sums * call.real("alpha", 1) + call.real("bias", 1);
  return {format.from_core(x * spell::power(base, -call.real("beta", 0.5F)))};
}

Items matmul(Call& call) { return {product_of(call, "transpose_a", "transpose_b")}; }

Items max_pool(Call& call) {
  const DataFormat format(call);
  const Value x = format.to_core(call.input(0));
  return {format.from_core(spell::max_pool(x, pool_sliding(call, format, x)))};
}

// Each window's pixels become the channels of one.
Items patches(Call& call) {
  const DataFormat format(call);
  Value x = call.input(0);
  spell::need_rank(x, 4, 4, "an image of 4 dimensions");
  const Sliding sliding = padded_sliding(
      call, format, format.spatial(x.shape()), to_shape(spatial_sizes(call, "ksizes", format, 4)),
      {spatial_sizes(call, "strides", format, 4), spatial_sizes(call, "rates", format, 4)});
  x = ops::pad(x, {0, sliding.before[0], sliding.before[1], 0},
               {0, sliding.after[0], sliding.after[1], 0});
  for (const int i : {1, 0}) {
    const auto steps = [&](const Index& count, int64_t apart) {
      return ops::iota(call.graph(), count) * static_cast<double>(apart);
    };
    const int64_t stride = sliding.window.strides[i];
    const Value starts =
        steps(max(floor_div(x.dim(i + 1) - sliding.span(i), stride) + 1, 0), stride);
    x = ops::gather(
        x, spell::unsqueeze(starts, {1}) + steps(sliding.size[i], sliding.window.dilations[i]),
        i + 1);
  }
  x = ops::transpose(x, {0, 1, 3, 2, 4, 5});
  return {ops::reshape(x, {x.dim(0), x.dim(1), x.dim(2), product(spell::dims_between(x, 3, 6))})};
}

}  // namespace burnish::tensorflow::convert
