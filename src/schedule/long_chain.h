// A function such as exp is a long chain of steps, each waiting for the last, and a core cannot
// look far enough ahead to overlap many. So schedules have several vectors take each step together.
#pragma once

#include <optional>

#include "ir/expr.h"

namespace burnish {

inline constexpr int64_t most_vectors_in_step = 4;

// The first transcendental function of one argument, if it may be computed ahead of the rest.
std::optional<Expr> find_long_chain(const Exprs& values);

}  // namespace burnish
