// Resampling, one axis at a time.
#pragma once

#include "graph/known.h"

namespace burnish::spell {

enum class Interpolation : uint8_t { nearest, linear, cubic };

// Where output i lies in the input.
enum class Coordinates : uint8_t {
  asymmetric,            // i / scale
  half_pixel,            // (i + 0.5) / scale - 0.5
  half_pixel_or_first,   // The same, but a lone output lies at 0.
  half_pixel_symmetric,  // The same, but what a fractional size loses is shared by both ends.
  half_pixel_unshifted,  // (i + 0.5) / scale
  corners,               // The first and last outputs lie on the first and last inputs.
  region,                // They lie on the ends of a region.
};

// `outward` is down where the axis grows, and up where it shrinks.
enum class Rounding : uint8_t { half_down, half_up, down, up, outward };

struct Resampling {
  Interpolation interpolation = Interpolation::linear;
  Coordinates coordinates = Coordinates::half_pixel;
  Rounding rounding = Rounding::half_down;  // To the nearest.
  double cubic_a = -0.75;
  bool antialias = false;        // Widens the filter when shrinking.
  bool exclude_outside = false;  // Drops taps beyond the edge, instead of repeating it.
  double outside_value = 0;      // For outputs of a region that lie beyond the edge.
};

// The values are float32 scalars. Those that are constants give better code.
struct Region {
  Value start;  // As shares of the input.
  Value end;
};

struct ResizedAxis {
  int axis;
  Index size;
  std::optional<Value> scale;  // If it is not just the new size over the old.
  std::optional<Region> region;
};

// The weights that Keys's cubic gives a tap at the distance `d`, if that is below 1 and if it is
// from 1 to 2.
struct CubicWeights {
  Value inner;
  Value outer;
};
CubicWeights cubic_weights(Value d, double a);

// `size * scale`, rounded down.
Index scaled_size(const Index& size, Value scale, Known& known);

Value resize(Value x, const ResizedAxis& to, const Resampling& how);

// Samples `axis` at the float32 vector `places`. The coordinates of `how` play no part.
Value resize_at(Value x, int axis, Value places, const Resampling& how);

}  // namespace burnish::spell
