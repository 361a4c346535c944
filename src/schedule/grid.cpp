#include "schedule/grid.h"

namespace burnish {

Substitution point_of(const std::vector<Var>& axes, const Index& number, Substitution places) {
  const Indices indices = unflatten(number, extents_of(axes));
  for (size_t i = 0; i < axes.size(); ++i) places.insert_or_assign(axes[i], indices[i]);
  return places;
}

Exprs grid_of(const Shape& shape, const std::function<Expr(const Indices&)>& element) {
  Exprs grid;
  for (int64_t i = 0; i < product(shape).constant(); ++i)
    grid.push_back(element(unflatten(i, shape)));
  return grid;
}

}  // namespace burnish
