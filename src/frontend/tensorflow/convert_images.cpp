// Places are computed in float32 by TensorFlow's own steps, so that one which lies just between two
// pixels, or just on the edge, goes the same way.
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/sampling.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::tensorflow::convert {
namespace {

using spell::Interpolation;

// TensorFlow takes the weights of a cubic from a table of this many entries to the pixel.
constexpr double cubic_steps = 1024;
constexpr Interval any_side{1, Graph::largest_dimension};

Value numbers_to(Graph& graph, const Index& count) {
  return ops::cast(ops::iota(graph, count), DType::f32);
}

Value image_of(Call& call) {
  spell::need_rank(call.input(0), 4, 4, "an image of 4 dimensions");
  return ops::channels_first(call.input(0));
}

Shape new_size(Call& call, size_t position) {
  return with_length(call.indices(call.input(position), "its size", any_side), 2, "size");
}

Value resize_axis(Call& call, Value x, int axis, const Index& size, Interpolation interpolation) {
  const bool by_corners = call.flag("align_corners"), by_centres = call.flag("half_pixel_centers");
  const bool is_nearest = interpolation == Interpolation::nearest,
             is_cubic = interpolation == Interpolation::cubic;
  const Index old = x.dim(axis);
  if (size == old) return x;
  const spell::Resampling how{
      .interpolation = interpolation,
      .coordinates = spell::Coordinates::asymmetric,
      .rounding = by_corners ? spell::Rounding::half_up : spell::Rounding::down,
      .cubic_a = by_centres ? -0.5 : -0.75,
      .exclude_outside = is_cubic && by_centres};
  if (is_nearest && !by_corners && mod(size, max(old, 1)) == 0)
    return spell::resize(x, {axis, size}, how);

  const Value i = numbers_to(call.graph(), size);
  const int ends = by_corners ? 1 : 0;
  const Value scale = spell::count(i, old - ends) / spell::count(i, max(size - ends, 1));
  Value places = (by_centres ? i + 0.5 : i) * scale;
  if (by_centres && !is_nearest) places = places - 0.5;
  if (is_cubic) places = spell::unary(Fn::round, places * cubic_steps) * (1 / cubic_steps);
  return spell::resize_at(x, axis, places, how);
}

Items resize(Call& call, Interpolation interpolation) {
  Value x = image_of(call);
  if (interpolation != Interpolation::nearest) x = ops::cast(x, DType::f32);
  const Shape size = new_size(call, 1);
  spell::require_room(call.graph(), {x.dim(0), x.dim(1), size[0], size[1]});
  for (const int axis : {2, 3}) x = resize_axis(call, x, axis, size[axis - 2], interpolation);
  return {ops::channels_last(x)};
}

}  // namespace

// A box is (top, left, bottom, right), as shares of the way from the first pixel to the last.
Items crop_and_resize(Call& call) {
  const Value images = ops::cast(image_of(call), DType::f32), boxes = call.input(1);
  spell::need_rank(boxes, 2, 2, "a matrix of boxes");
  const Shape size = new_size(call, 3), grid{boxes.dim(0), size[0], size[1]};
  spell::require_room(call.graph(), grid);
  spell::Samples samples{
      .items = ops::cast(ops::reshape(call.input(2), {boxes.dim(0)}), DType::i64),
      .interpolation = call.choice<Interpolation>(
          "method", {{"bilinear", Interpolation::linear}, {"nearest", Interpolation::nearest}}),
      .beyond = spell::Beyond::border};
  Values outside;
  for (const int axis : {0, 1}) {
    const auto edge = [&](int column) {
      return spell::along(ops::slice(boxes, 1, column, 1), 0, 3);
    };
    const Value low = edge(axis), high = edge(axis + 2),
                last = spell::count(low, images.dim(axis + 2) - 1);
    const Value step = (high - low) * last / spell::count(low, max(size[axis] - 1, 1));
    const Value i = spell::along(numbers_to(call.graph(), size[axis]), axis + 1, 3);
    const Value is_lone = spell::less(spell::count(low, size[axis]), 2);
    Value places = spell::select(is_lone, (low + high) * 0.5 * last, low * last + i * step);
    outside.push_back(spell::either(spell::less(places, 0), spell::less(last, places)));
    if (samples.interpolation == Interpolation::nearest)
      places = spell::unary(Fn::floor, places + 0.5);
    samples.coordinates.push_back(spell::flatten(ops::broadcast(places, grid), 1));
  }
  const Value crops =
      ops::reshape(spell::sample(images, samples), {grid[0], images.dim(1), grid[1], grid[2]});
  const Value fill = spell::number(crops, call.real("extrapolation_value", 0));
  return {ops::channels_last(
      spell::select(spell::unsqueeze(spell::either(outside[0], outside[1]), {1}), fill, crops))};
}

Items resize_bicubic(Call& call) { return resize(call, Interpolation::cubic); }
Items resize_bilinear(Call& call) { return resize(call, Interpolation::linear); }
Items resize_nearest(Call& call) { return resize(call, Interpolation::nearest); }

}  // namespace burnish::tensorflow::convert
