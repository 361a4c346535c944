#include "frontend/spell/sampling.h"

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"

namespace burnish::spell {
namespace {

constexpr double farthest = 0x1p40;
constexpr double cubic_a = -0.75;

// [rows, taps, points] each.
struct Taps {
  Value positions;
  Value weights;
  Value inside;
};

Value weight_at(Value distance, Interpolation interpolation) {
  const Value one = number(distance, 1);
  if (interpolation == Interpolation::nearest) return ops::broadcast(one, distance.shape());
  if (interpolation == Interpolation::linear) return one - distance;
  const auto [inner, outer] = cubic_weights(distance, cubic_a);
  return select(less(distance, 1), inner, outer);
}

// Makes mirrored positions real ones. The others are left for clamping.
Value fold_back(Value positions, const Index& size, Beyond beyond) {
  if (beyond == Beyond::zeros || beyond == Beyond::border) return positions;
  const bool at_edges = beyond == Beyond::mirror_at_edges;
  const Index period = burnish::max(at_edges ? 2 * size : 2 * size - 2, 1);
  const Value phase = floor_mod(positions, count(positions, period));
  return min(phase, count(phase, at_edges ? period - 1 : period) - phase);
}

Taps taps_along(Value coordinates, const Index& size, const Samples& how) {
  const bool is_nearest = how.interpolation == Interpolation::nearest;
  const int64_t taps = is_nearest ? 1 : (how.interpolation == Interpolation::linear ? 2 : 4);
  const Value at = unsqueeze(coordinates, {1}),
              base = unary(is_nearest ? Fn::round : Fn::floor, at);
  const Value steps = along(ops::iota(*at.graph, taps), 1, 3) - (taps == 4 ? 1 : 0),
              fraction = at - base;
  const Value distances = unary(Fn::abs, fraction - ops::cast(steps, at.dtype()));
  const Value wanted =
      fold_back(ops::cast(clip(base, -farthest, farthest), DType::i64) + steps, size, how.beyond);
  const Value positions = ops::relu(min(wanted, count(wanted, size - 1)));
  return {positions, weight_at(distances, how.interpolation), equal(positions, wanted)};
}

// `fn` of each tap of `a` with each of `b`.
Value cross(Fn fn, Value a, Value b) {
  const Value pairs = ops::elementwise(fn, {unsqueeze(a, {2}), unsqueeze(b, {1})});
  return ops::reshape(pairs, {pairs.dim(0), pairs.dim(1) * pairs.dim(2), pairs.dim(3)});
}

}  // namespace

Value weighted_taps(Value images, const Samples& samples) {
  Taps all = taps_along(samples.coordinates.at(0), images.dim(2), samples);
  for (int axis = 3; axis < images.rank(); ++axis) {
    const Taps next = taps_along(samples.coordinates.at(axis - 2), images.dim(axis), samples);
    all = {cross(Fn::add, all.positions * count(all.positions, images.dim(axis)), next.positions),
           cross(Fn::mul, all.weights, next.weights), cross(Fn::bit_and, all.inside, next.inside)};
  }
  const Value firsts = along(samples.items * count(samples.items, images.dim(1)), 0, 4);
  const Value planes = firsts + along(ops::iota(*images.graph, images.dim(1)), 1, 4);
  const Value starts = planes * count(planes, product(dims_between(images, 2, images.rank())));
  const Value pixels = as_vector(images);
  const Value taps = ops::cast(ops::gather(pixels, starts + unsqueeze(all.positions, {1}), 0),
                               images.dtype() == DType::f64 ? DType::f64 : all.weights.dtype());
  const Value terms = taps * ops::cast(unsqueeze(all.weights, {1}), taps.dtype());
  if (samples.beyond != Beyond::zeros) return terms;
  const Value inside = unsqueeze(all.inside, {1});
  return select(inside, terms, number(terms, 0));
}

Value sample(Value images, const Samples& samples) {
  return squeeze(sum(weighted_taps(images, samples), {2}), {2});
}

}  // namespace burnish::spell
