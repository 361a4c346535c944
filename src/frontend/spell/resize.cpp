// Each tap is a gather. Its positions and weights are computed by nodes, which fold away where the
// sizes are constants. They are computed in float32, as the frameworks do, so that a position that
// lies just between two pixels goes the same way.
#include "frontend/spell/resize.h"

#include <fmt/format.h>

#include <cmath>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/measured.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "support/elements.h"

namespace burnish::spell {
namespace {

// Up to this many taps are added one by one, and more by a reduction.
constexpr int64_t most_unrolled_taps = 8;

std::optional<double> constant_of(Value x) {
  const Tensor* tensor = x.graph->constant(x.id);
  return tensor ? std::optional(load_element(*tensor, 0)) : std::nullopt;
}

// The factor by which the axis grows, if it is a whole number.
std::optional<int64_t> whole_factor(const Index& old, const ResizedAxis& to) {
  const int64_t factor = to.size.typical() / std::max<int64_t>(old.typical(), 1);
  const bool exact = to.size == old * factor &&
                     (!to.scale || constant_of(*to.scale) == static_cast<double>(factor));
  return exact && factor > 0 ? std::optional(factor) : std::nullopt;
}

// Whether growing by a whole factor just repeats each element.
bool repeats(const Resampling& how) {
  if (how.interpolation != Interpolation::nearest) return false;
  if (how.coordinates == Coordinates::asymmetric)
    return how.rounding == Rounding::down || how.rounding == Rounding::outward;
  return how.coordinates == Coordinates::half_pixel &&
         (how.rounding == Rounding::half_down || how.rounding == Rounding::half_up);
}

Value scale_of(Value like, const Index& old, const ResizedAxis& to) {
  return to.scale ? *to.scale : count(like, to.size) / count(like, old);
}

Value source_places(Graph& graph, const Index& old_size, const ResizedAxis& to, Coordinates kind) {
  const Value i = ops::cast(ops::iota(graph, to.size), DType::f32);
  const Value old = count(i, old_size), size = count(i, to.size), last = old - 1;
  const Value scale = scale_of(i, old_size, to);
  const Value centres = (i + 0.5) / scale, is_lone = less(size, 2),
              steps = count(i, max(to.size - 1, 1));
  switch (kind) {
    case Coordinates::asymmetric: return i / scale;
    case Coordinates::half_pixel: return centres - 0.5;
    case Coordinates::half_pixel_or_first: return select(is_lone, i, centres - 0.5);
    case Coordinates::half_pixel_symmetric: {
      const Value offset = (old - size / scale) * 0.5;
      return offset + centres - 0.5;
    }
    case Coordinates::half_pixel_unshifted: return select(equal(scale, number(i, 1)), i, centres);
    case Coordinates::corners: return i * last / steps;
    case Coordinates::region: {
      if (!to.region) return select(is_lone, last * 0.5, i * last / steps);
      const auto [start, end] = *to.region;
      return select(is_lone, last * ((start + end) * 0.5),
                    last * start + i * (end - start) * last / steps);
    }
  }
  throw InternalError("unknown coordinates");
}

Value round(Value places, Rounding rounding, Value scale) {
  switch (rounding) {
    case Rounding::half_down: return unary(Fn::ceil, places - 0.5);
    case Rounding::half_up: return unary(Fn::floor, places + 0.5);
    case Rounding::down: return unary(Fn::floor, places);
    case Rounding::up: return unary(Fn::ceil, places);
    case Rounding::outward:
      return select(less(scale, 1), unary(Fn::ceil, places), unary(Fn::floor, places));
  }
  throw InternalError("unknown rounding");
}

Value is_outside(Value places, const Index& size) {
  const Value before = less(places, 0);
  return either(before, less(count(places, size - 1), places));
}

// The edge repeats beyond both ends.
Value sample(Value x, int axis, Value places) {
  return ops::gather(x, ops::cast(ops::relu(places), DType::i64), axis);
}

// The weight of a tap at distance d: a triangle, or Keys's cubic.
Value filter(Value d, const Resampling& how) {
  if (how.interpolation == Interpolation::linear) return ops::relu(-d + 1);
  const auto [inner, outer] = cubic_weights(d, how.cubic_a);
  const Value is_inner = less(d, 1), in_reach = less(d, 2);
  return select(is_inner, inner, select(in_reach, outer, number(d, 0)));
}

// A filter that shrinks an axis is widened, so that it covers every input.
struct Reach {
  Index radius;
  std::optional<Value> squeeze;  // By how much distances shrink, unless they do not.
};

Reach reach_of(Value places, const Index& old, const ResizedAxis& to, const Resampling& how) {
  const int radius = how.interpolation == Interpolation::linear ? 1 : 2;
  if (!how.antialias || (!to.scale && always_at_most(old, to.size))) return {radius};
  const Value squeeze = min(scale_of(places, old, to), number(places, 1));
  const Value wide = select(less(0, squeeze), unary(Fn::ceil, radius / squeeze), number(places, 1));
  Known known;
  return {integers_of(ops::cast(wide, DType::i64), known, {1, Graph::largest_dimension},
                      "the radius of its filter")
              .at(0),
          squeeze};
}

// The sum over the first axis of `weights`, [taps, size], of those times `x` at `taps`.
Value weighted_sum(Value x, int axis, Value taps, Value weights) {
  const Index& many = taps.dim(0);
  if (!many.is_constant() || many.constant() > most_unrolled_taps) {
    Shape shape(x.rank() + 1 - axis, 1);
    std::ranges::copy(weights.shape(), shape.begin());
    return squeeze(sum(sample(x, axis, taps) * ops::reshape(weights, shape), {axis}), {axis});
  }
  Values terms;
  for (int64_t i = 0; i < many.constant(); ++i) {
    const Value samples = sample(x, axis, squeeze(ops::slice(taps, 0, i, 1), {0}));
    terms.push_back(samples * along(ops::slice(weights, 0, i, 1), axis, x.rank()));
  }
  return fold(Fn::add, terms);
}

Value interpolate(Value x, const ResizedAxis& to, Value places, const Resampling& how) {
  x.graph->require(boolean(is_float(x.dtype())),
                   fmt::format("cannot interpolate {} values", to_string(x.dtype())));
  const Index& old = x.dim(to.axis);
  const Reach reach = reach_of(places, old, to, how);
  const Value i = ops::iota(*x.graph, 2 * reach.radius);
  const Value offsets = ops::cast(i + count(i, 1 - reach.radius), DType::f32);
  const Value taps = unsqueeze(offsets, {1}) + unary(Fn::floor, places);
  const Value distances = unary(Fn::abs, taps - places);
  Value weights = filter(reach.squeeze ? distances * *reach.squeeze : distances, how);
  if (how.exclude_outside) weights = select(is_outside(taps, old), number(weights, 0), weights);
  if (reach.squeeze || how.exclude_outside) weights = weights / sum(weights, {0});
  return weighted_sum(x, to.axis, taps, ops::cast(weights, x.dtype()));
}

Value resample(Value x, const ResizedAxis& to, Value places, const Resampling& how) {
  if (how.interpolation != Interpolation::nearest) return interpolate(x, to, places, how);
  return sample(x, to.axis, round(places, how.rounding, scale_of(places, x.dim(to.axis), to)));
}

}  // namespace

CubicWeights cubic_weights(Value d, double a) {
  const Value inner = (d * (a + 2) - (a + 3)) * d * d + 1;
  return {inner, (((d - 5) * d + 8) * d - 4) * a};
}

Index scaled_size(const Index& size, Value scale, Known& known) {
  constexpr double largest_scale = 1 << 20, denominator = 256;
  if (const std::optional<double> fixed = constant_of(scale)) {
    if (!(*fixed > 0 && *fixed <= largest_scale))
      throw UserError(
          {.cause = fmt::format("{} is no scale to resize by", static_cast<float>(*fixed)),
           .cure = "check the model"});
    // Where the scale has few bits, integers give the same as floats.
    if (const double numerator = *fixed * denominator; numerator == std::floor(numerator))
      return floor_div(size * static_cast<int64_t>(numerator), static_cast<int64_t>(denominator));
  } else {
    require_all(less(0, scale), "its scales must be positive");
  }
  return integers_of(ops::cast(count(scale, size) * scale, DType::i64), known, any_size,
                     "a scaled size")
      .at(0);
}

Value resize(Value x, const ResizedAxis& to, const Resampling& how) {
  const Index& old = x.dim(to.axis);
  const std::optional<int64_t> factor = whole_factor(old, to);
  const bool has_region = how.coordinates == Coordinates::region;
  const bool is_whole =
      !to.region || (constant_of(to.region->start) == 0 && constant_of(to.region->end) == 1);
  if (factor == 1 && is_whole) return x;
  Shape shape = x.shape();
  shape[to.axis] = to.size;
  require_room(*x.graph, shape);
  if (factor && repeats(how)) {
    const Value i = ops::iota(*x.graph, to.size);
    return ops::gather(x, i / count(i, *factor), to.axis);
  }

  const Value places = source_places(*x.graph, old, to, how.coordinates);
  const Value result = resample(x, to, places, how);
  if (!has_region) return result;
  const Value outside = along(is_outside(places, old), to.axis, x.rank());
  return select(outside, ops::scalar(x, how.outside_value), result);
}

Value resize_at(Value x, int axis, Value places, const Resampling& how) {
  return resample(x, {axis, places.dim(0)}, places, how);
}

}  // namespace burnish::spell
