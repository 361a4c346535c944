// The functions that a CPU has no instruction for, in plain arithmetic, so that generated code
// needs no maths library and vectorises like any other.
#pragma once

#include <optional>

#include "ir/expr.h"

namespace burnish {

// What stands for `apply`, which gives a `type`, if it is transcendental, mul_fraction, or casts to
// or from a half type. Casts and integer powers are exact, and the rest are within a few units in
// the last place.
std::optional<Expr> expand(const Apply& apply, DType type);

}  // namespace burnish
