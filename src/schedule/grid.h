// The points of a box, numbered in row-major order.
#pragma once

#include <functional>
#include <vector>

#include "ir/expr.h"

namespace burnish {

// `axes` at the point that has this number, beside the other `places`.
Substitution point_of(const std::vector<Var>& axes, const Index& number, Substitution places = {});

// The `element` at each point of a small, constant shape.
Exprs grid_of(const Shape& shape, const std::function<Expr(const Indices&)>& element);

}  // namespace burnish
