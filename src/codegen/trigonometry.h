// The circular functions of float32 and float64, in plain arithmetic.
#pragma once

#include "ir/expr.h"

namespace burnish::numerics {

// As accurate at the largest arguments as at the smallest.
Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr atan(const Expr& x);

}  // namespace burnish::numerics
