// Each tap is a gather. Its positions and weights are computed by nodes, which fold away where the
// sizes are constants. They are computed in float32, as the frameworks do, so that a position that
// lies just between two pixels goes the same way.
#include "frontend/spell/resize.h"

#include <fmt/core.h>

#include <cmath>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"

namespace burnish::spell {
namespace {

constexpr double most_taps = 512;

// The factor by which the axis grows, if it is a whole number.
std::optional<int64_t> whole_factor(const Index& old, const ResizedAxis& to) {
  const int64_t factor = to.size.typical() / std::max<int64_t>(old.typical(), 1);
  const bool exact =
      to.size == old * factor && (!to.scale || *to.scale == static_cast<float>(factor));
  return exact && factor > 0 ? std::optional(factor) : std::nullopt;
}

// Whether growing by a whole factor just repeats each element.
bool repeats(const Resampling& how) {
  if (how.interpolation != Interpolation::nearest) return false;
  if (how.coordinates == Coordinates::asymmetric) return how.rounding == Rounding::down;
  return how.coordinates == Coordinates::half_pixel &&
         (how.rounding == Rounding::half_down || how.rounding == Rounding::half_up);
}

Value source_places(Graph& graph, const Index& old_size, const ResizedAxis& to, Coordinates kind) {
  const Value i = ops::cast(ops::iota(graph, to.size), DType::f32);
  const Value old = count(i, old_size), size = count(i, to.size), last = old - 1;
  const Value scale = to.scale ? number(i, *to.scale) : size / old;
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
    case Coordinates::half_pixel_unshifted: return centres;
    case Coordinates::corners: return i * last / steps;
    case Coordinates::region: {
      const Value start = last * to.region_start;
      const Value middle = last * ((to.region_start + to.region_end) / 2);
      return select(is_lone, middle, start + i * (to.region_end - to.region_start) * last / steps);
    }
  }
  throw InternalError("unknown coordinates");
}

Value round(Value places, Rounding rounding) {
  switch (rounding) {
    case Rounding::half_down: return unary(Fn::ceil, places - 0.5);
    case Rounding::half_up: return unary(Fn::floor, places + 0.5);
    case Rounding::down: return unary(Fn::floor, places);
    case Rounding::up: return unary(Fn::ceil, places);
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
  const double a = how.cubic_a;
  const Value inner = (d * (a + 2) - (a + 3)) * d * d + 1;
  const Value outer = (((d - 5) * d + 8) * d - 4) * a, is_inner = less(d, 1), in_reach = less(d, 2);
  return select(is_inner, inner, select(in_reach, outer, number(d, 0)));
}

// By how much distances shrink, so that the filter covers every input.
double antialias_scale(const Index& old, const ResizedAxis& to) {
  if (to.scale) return std::min(*to.scale, 1.0F);
  if (always_at_most(old, to.size)) return 1;
  const auto size = static_cast<double>(need_constant(to.size, "an antialiased size"));
  return std::min(size / static_cast<double>(need_constant(old, "an antialiased size")), 1.0);
}

Value interpolate(Value x, const ResizedAxis& to, Value places, const Resampling& how) {
  x.graph->require(boolean(is_float(x.dtype())),
                   fmt::format("cannot interpolate {} values", to_string(x.dtype())));
  const Index& old = x.dim(to.axis);
  const double squeeze = how.antialias ? antialias_scale(old, to) : 1;
  const double radius = std::ceil((how.interpolation == Interpolation::linear ? 1 : 2) / squeeze);
  x.graph->require(boolean(2 * radius <= most_taps),
                   fmt::format("antialiasing would need more than {} taps", most_taps));

  const Value base = unary(Fn::floor, places);
  Values taps, weights;
  for (int offset = 1 - static_cast<int>(radius); offset <= radius; ++offset) {
    const Value tap = taps.emplace_back(base + offset);
    Value weight = filter(unary(Fn::abs, tap - places) * squeeze, how);
    if (how.exclude_outside) {
      const Value outside = is_outside(tap, old);
      weight = select(outside, number(weight, 0), weight);
    }
    weights.push_back(weight);
  }
  const Value total = fold(Fn::add, weights);
  Values terms;
  for (size_t i = 0; i < taps.size(); ++i) {
    const Value weight = squeeze < 1 || how.exclude_outside ? weights[i] / total : weights[i];
    const Value samples = sample(x, to.axis, taps[i]);
    terms.push_back(samples * along(ops::cast(weight, x.dtype()), to.axis, x.rank()));
  }
  return fold(Fn::add, terms);
}

}  // namespace

Index scaled_size(const Index& size, float scale) {
  constexpr float largest_scale = 1 << 20, denominator = 256;
  if (!(scale > 0 && scale <= largest_scale))
    throw UserError(
        {.cause = fmt::format("{} is no scale to resize by", scale), .cure = "check the model"});
  // Where the scale has few bits, integers give the same as floats.
  if (const float numerator = scale * denominator; numerator == std::floor(numerator))
    return floor_div(size * static_cast<int64_t>(numerator), static_cast<int64_t>(denominator));
  const int64_t known = need_constant(size, fmt::format("a size that is scaled by {}", scale));
  return static_cast<int64_t>(static_cast<float>(known) * scale);
}

Value resize(Value x, const ResizedAxis& to, const Resampling& how) {
  const Index& old = x.dim(to.axis);
  const std::optional<int64_t> factor = whole_factor(old, to);
  const bool has_region = how.coordinates == Coordinates::region;
  if (factor == 1 && (!has_region || (to.region_start == 0 && to.region_end == 1))) return x;
  if (factor && repeats(how)) {
    const Value i = ops::iota(*x.graph, to.size);
    return ops::gather(x, i / count(i, *factor), to.axis);
  }

  const Value places = source_places(*x.graph, old, to, how.coordinates);
  const Value result = how.interpolation == Interpolation::nearest
                           ? sample(x, to.axis, round(places, how.rounding))
                           : interpolate(x, to, places, how);
  if (!has_region) return result;
  const Value outside = along(is_outside(places, old), to.axis, x.rank());
  return select(outside, ops::scalar(x, how.outside_value), result);
}

}  // namespace burnish::spell
