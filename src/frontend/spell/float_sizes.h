// Sizes that a model computes in floats, as in Python's `math.ceil(height / 2)`.
#pragma once

#include "graph/known.h"

namespace burnish::spell {

// numerator / denominator, where the denominator is a power of two. Floats hold these exactly at
// the sizes that images have, so integer arithmetic gives what the model would.
struct Fraction {
  Index numerator;
  int64_t denominator = 1;

  Index floor() const { return floor_div(numerator, denominator); }
  Index ceil() const { return ceil_div(numerator, denominator); }
  Index truncated() const;
};

// The elements of a scalar or a short vector, if they are such fractions of the dimensions.
std::optional<std::vector<Fraction>> as_fractions(Value x, Known& known);

// A cast, but a dynamic size that comes back from floats is an index again.
Value cast_keeping_sizes(Value x, DType dtype, Known& known);

}  // namespace burnish::spell
