// The transcendental functions in plain arithmetic, so that generated code needs no maths library
// and vectorises like any other.
#pragma once

#include <optional>

#include "ir/expr.h"

namespace burnish {

// What stands for `apply`, if it is exp, log, tanh, sigmoid, erf or pow. Each but pow is within a
// few units in the last place.
std::optional<Expr> expand_transcendental(const Apply& apply);

}  // namespace burnish
