#include <fmt/format.h>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/measured.h"
#include "frontend/spell/nested.h"
#include "frontend/spell/sampling.h"
#include "frontend/spell/statistics.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/matmul.h"
#include "ops/measure.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/slice.h"

namespace burnish::onnx::convert {
namespace {

using spell::Beyond;
using spell::Interpolation;

constexpr int64_t most_samples_across_bin = 4096;

// Coordinates need more digits than a 16-bit float has.
Value precise(Value x) {
  if (!is_float(x.dtype()))
    throw invalid(fmt::format("it needs floats, and got {}", to_string(x.type())));
  return ops::cast(x, x.dtype() == DType::f64 ? DType::f64 : DType::f32);
}

// 0, 1, 2... along one axis of `rank`, with the element type of `like`.
Value steps(Value like, const Index& count, int axis, int rank) {
  return spell::along(ops::cast(ops::iota(*like.graph, count), like.dtype()), axis, rank);
}

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void need_fit(const Expr& condition, Value x, Value other) {
  x.graph->require(condition,
                   fmt::format("{} does not fit {}", to_string(other.type()), to_string(x.type())));
}

struct RoiPooling {
  Shape bins;
  bool takes_maximum;
};

// `corners` and `bin_sizes` are [rois, 2], with y first. Gives [rois, channels, bins...].
Value pool_regions(Value x, Value items, Value corners, Value bin_sizes, const Shape& samples,
                   const RoiPooling& how) {
  const Index& rois = corners.dim(0);
  const Shape points = joined(joined({rois}, how.bins), samples);
  spell::Samples where{.items = items, .beyond = Beyond::border};
  Value outside = spell::truth(*x.graph, false);
  for (int axis = 0; axis < 2; ++axis) {
    const Value start = spell::along(spell::element_at(corners, 1, axis), 0, 5),
                bin = spell::along(spell::element_at(bin_sizes, 1, axis), 0, 5);
    const Value edge = start + steps(bin, how.bins[axis], 1 + axis, 5) * bin;
    const Value within = (steps(bin, samples[axis], 3 + axis, 5) + 0.5) * bin;
    const Value at =
        spell::flatten(ops::broadcast(edge + within / spell::count(bin, samples[axis]), points), 1);
    const Value before = spell::less(at, -1),
                after = spell::less(spell::count(at, x.dim(2 + axis)), at);
    outside = spell::fold(Fn::bit_or, {outside, before, after});
    where.coordinates.push_back(ops::relu(spell::min(at, spell::count(at, x.dim(2 + axis) - 1))));
  }
  const Value taps = spell::weighted_taps(x, where), skipped = spell::unsqueeze(outside, {1, 2});
  const Value terms =
      ops::reshape(spell::select(skipped, spell::number(taps, 0), taps),
                   {rois, x.dim(1), taps.dim(2), product(how.bins), product(samples)});
  Value pooled = spell::reduce(terms, how.takes_maximum ? Reducer::max : Reducer::sum, {2, 4});
  if (!how.takes_maximum) pooled = pooled / spell::count(pooled, product(samples));
  return ops::reshape(pooled, joined({rois, x.dim(1)}, how.bins));
}

}  // namespace

Values affine_grid(Call& call) {
  const Value theta = precise(call.input(0));
  spell::need_rank(theta, 3, 3, "a batch of matrices");
  const Indices size = spell::integers_of(call.input(1), call.known(), spell::any_size, "its size");
  const int spatial = static_cast<int>(size.size()) - 2;
  if (spatial != 2 && spatial != 3) throw invalid("its size must have 4 or 5 numbers");
  need_fit(is_equal(theta.dim(0), size[0]) && is_equal(theta.dim(1), spatial) &&
               is_equal(theta.dim(2), spatial + 1),
           call.input(1), theta);
  const bool aligns_corners = call.flag("align_corners");
  Shape column(spatial + 2, 1);
  column.front() = theta.dim(0);
  column.back() = spatial;
  Value grid = ops::reshape(spell::element_at(theta, 2, spatial), column);
  for (int axis = spatial - 1; axis >= 0; --axis) {
    const Index& count = size[2 + axis];
    const Value twice = steps(theta, count, 1 + axis, spatial + 2) * 2 + (aligns_corners ? 0 : 1);
    const Value at = twice / spell::count(twice, aligns_corners ? max(count - 1, 1) : count) - 1;
    grid = grid + ops::reshape(spell::element_at(theta, 2, spatial - 1 - axis), column) * at;
  }
  return {ops::cast(grid, call.input(0).dtype())};
}

Values deform_conv(Call& call) {
  const Value x = call.input(0), w = call.input(1), offsets = precise(call.input(2));
  spell::need_image(x);
  for (const Value each : {w, offsets})
    spell::need_rank(each, x.rank(), x.rank(), "as many dimensions as the image has");
  const int spatial = x.rank() - 2;
  const int64_t groups = call.positive("group", 1), bands = call.positive("offset_group", 1);
  const auto strides = call.sizes("strides", spatial, 1),
             dilations = call.sizes("dilations", spatial, 1),
             pads = call.sizes("pads", 2 * static_cast<size_t>(spatial), 0);
  const Shape kernel = spell::dims_between(w, 2, w.rank()),
              places = spell::dims_between(offsets, 2, x.rank());
  if (const auto* given = call.attribute<std::vector<int64_t>>("kernel_shape");
      given && to_shape(*given) != kernel)
    throw invalid("its kernel_shape is not that of its weights");
  const Index &batch = x.dim(0), &channels = x.dim(1);
  const Index rows = batch * bands, taps = product(kernel);
  need_fit(is_equal(w.dim(1) * groups, channels), x, w);
  need_fit(is_equal(offsets.dim(0), batch) && is_equal(offsets.dim(1), taps * (bands * spatial)), x,
           offsets);

  const Value shifts = ops::reshape(offsets, {rows, taps, spatial, product(places)});
  spell::Samples where{.items = ops::iota(call.graph(), rows)};
  for (int axis = 0; axis < spatial; ++axis) {
    const Index room = x.dim(2 + axis) + pads[axis] + pads[spatial + axis] -
                       (kernel[axis] - 1) * dilations[axis] - 1;
    need_fit(is_equal(places[axis], floor_div(room, strides[axis]) + 1), x, offsets);
    const Value tap = steps(offsets, kernel[axis], axis, 2 * spatial) *
                      static_cast<double>(dilations[axis]),
                place = steps(offsets, places[axis], spatial + axis, 2 * spatial) *
                        static_cast<double>(strides[axis]);
    const Value regular =
        ops::broadcast(tap + place - static_cast<double>(pads[axis]), joined(kernel, places));
    const Value shift = spell::element_at(shifts, 2, axis);
    where.coordinates.push_back(spell::flatten(shift + spell::flatten(regular, spatial), 1));
  }
  const Value images = ops::reshape(
      x, joined({rows, floor_div(channels, bands)}, spell::dims_between(x, 2, x.rank())));
  Value patches = ops::cast(spell::sample(images, where), x.dtype());
  if (const std::optional<Value> mask = call.optional_input(4))
    patches = patches * ops::reshape(*mask, {rows, 1, patches.dim(2)});
  const Index depth = w.dim(1) * taps;
  const Value columns = ops::reshape(patches, {batch, groups, depth, product(places)});
  const Value filters = ops::reshape(w, {groups, floor_div(w.dim(0), groups), depth});
  const Value y = ops::reshape(ops::matmul(filters, columns), joined({batch, w.dim(0)}, places));
  const std::optional<Value> bias = call.optional_input(3);
  return {bias ? y + spell::per_channel(*bias, y) : y};
}

Values grid_sample(Call& call) {
  const Value x = call.input(0), grid = precise(call.input(1));
  spell::need_image(x);
  const int spatial = x.rank() - 2;
  spell::need_rank(grid, x.rank(), x.rank(), "a grid of as many dimensions as the image");
  need_fit(is_equal(grid.dim(0), x.dim(0)) && is_equal(grid.dim(-1), spatial), x, grid);
  const bool aligns_corners = call.flag("align_corners");
  spell::Samples where{
      .items = ops::iota(call.graph(), x.dim(0)),
      .interpolation = call.choice<Interpolation>("mode", {{"linear", Interpolation::linear},
                                                           {"bilinear", Interpolation::linear},
                                                           {"nearest", Interpolation::nearest},
                                                           {"cubic", Interpolation::cubic},
                                                           {"bicubic", Interpolation::cubic}}),
      .beyond = call.choice<Beyond>(
          "padding_mode",
          {{"zeros", Beyond::zeros},
           {"border", Beyond::border},
           {"reflection", aligns_corners ? Beyond::mirror_at_centres : Beyond::mirror_at_edges}})};
  if (!is_float(x.dtype())) throw unsupported("an image that is not made of floats");
  for (int axis = 0; axis < spatial; ++axis) {
    const Value share =
        spell::flatten(spell::element_at(grid, spatial + 1, spatial - 1 - axis), 1) + 1;
    const Value size = spell::count(share, x.dim(2 + axis) - (aligns_corners ? 1 : 0));
    where.coordinates.push_back((share * size - (aligns_corners ? 0 : 1)) * 0.5);
  }
  return {ops::reshape(ops::cast(spell::sample(x, where), x.dtype()),
                       joined({x.dim(0), x.dim(1)}, spell::dims_between(grid, 1, spatial + 1)))};
}

Values roi_align(Call& call) {
  const Value x = call.input(0), rois = precise(call.input(1));
  const Value items = ops::cast(call.input(2), DType::i64);
  spell::need_rank(x, 4, 4, "an image of 4 dimensions");
  spell::need_rank(rois, 2, 2, "a matrix of regions");
  spell::need_rank(items, 1, 1, "a vector of batch indices");
  need_fit(is_equal(rois.dim(1), 4) && is_equal(rois.dim(0), items.dim(0)), items, rois);
  const bool is_centred =
      call.opset() >= 16 && call.choice<bool>("coordinate_transformation_mode",
                                              {{"half_pixel", true}, {"output_half_pixel", false}});
  const RoiPooling how{{call.positive("output_height", 1), call.positive("output_width", 1)},
                       call.choice<bool>("mode", {{"avg", false}, {"max", true}})};
  const Value scaled = rois * call.real("spatial_scale", 1) - (is_centred ? 0.5 : 0);
  const Value corners = ops::slice(scaled, 1, 1, 2, -1);
  Value sizes = ops::slice(scaled, 1, 3, 2, -1) - corners;
  if (!is_centred) sizes = spell::max(sizes, spell::number(sizes, 1));
  const Value bin_sizes = sizes / ops::cast(ops::sizes(call.graph(), how.bins), sizes.dtype());
  if (call.integer("sampling_ratio", 0) != 0) {
    const Shape samples(2, call.positive("sampling_ratio"));
    return {ops::cast(pool_regions(x, items, corners, bin_sizes, samples, how), x.dtype())};
  }

  // A region has a sample for each pixel that it covers, so each has shapes of its own.
  const auto one_region = [&](spell::Nested& inside, const Index& i, const Values& /*none*/) {
    const auto own = [&](Value all) {
      return spell::unsqueeze(spell::element_at(inside.bring(all), 0, i), {0});
    };
    const Value bin = own(bin_sizes), counts = ops::cast(spell::unary(Fn::ceil, bin), DType::i64);
    Shape samples;
    for (const Value count : spell::elements_of(spell::max(counts, spell::number(counts, 1))))
      samples.push_back(ops::measure(count, {1, most_samples_across_bin}, 2, "a bin's size"));
    const Value pooled = pool_regions(inside.bring(x), own(items), own(corners), bin, samples, how);
    const Value is_empty = spell::less(spell::reduce(counts, Reducer::min, {1}), 1);
    const Value y = spell::select(is_empty, spell::number(pooled, 0), pooled);
    return spell::Iteration{.stacked = {spell::squeeze(ops::cast(y, x.dtype()), {0})}};
  };
  return spell::repeat(call.graph(), call.known(), {.count = rois.dim(0)}, one_region);
}

}  // namespace burnish::onnx::convert
