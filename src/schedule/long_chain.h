// A function such as exp is a long chain of steps, each waiting for the last, and a core cannot
// look far enough ahead to overlap many. So schedules have several vectors take each step together.
#pragma once

#include "ir/expr.h"

namespace burnish {

inline constexpr int64_t most_vectors_in_step = 4;

// The first transcendental function of one argument, and its other uses that can go in step with
// it, if they may be computed ahead of the rest.
Exprs find_long_chains(const Exprs& values);

}  // namespace burnish
