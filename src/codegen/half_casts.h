// Casts to and from float16 and bfloat16, done on their bits. Left to itself, LLVM would call a
// library for them on most targets.
#pragma once

#include "ir/expr.h"

namespace burnish::numerics {

// Gives a float32, exactly.
Expr from_half(const Expr& x);

// From any other type. Rounds to the nearest, and ties to even.
Expr to_half(DType type, const Expr& x);

}  // namespace burnish::numerics
