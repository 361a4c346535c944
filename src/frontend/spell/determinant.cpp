#include "frontend/spell/determinant.h"

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/statistics.h"
#include "ops/broadcast.h"
#include "ops/loop.h"
#include "ops/reshape.h"
#include "ops/slice.h"

namespace burnish::spell {

// Gaussian elimination. Each step moves the largest element of a column to the diagonal.
Value determinant(Value x) {
  need_rank(x, 2, x.rank(), "square matrices");
  Graph& graph = *x.graph;
  const Index& size = x.dim(-1);
  graph.require(is_equal(x.dim(-2), size), "its matrices are not square");
  const Shape batch = dims_between(x, 0, x.rank() - 2);
  if (size == 0) return ops::broadcast(number(x, 1), batch);
  const Values first{ops::reshape(x, {product(batch), size, size}),
                     ops::broadcast(number(x, 1), {product(batch), 1, 1})};

  ops::Subgraph body{graph.nested()};
  const Var step = body.graph.add_symbol("step", 0, {0, size.bounds().high - 1});
  const Value matrices = body.graph.add_input("matrices", first[0].type());
  const Value so_far = body.graph.add_input("determinants", first[1].type());
  const Value rows = positions_along(matrices, 1), here = count(rows, step);

  const Value sizes = unary(Fn::abs, ops::slice(matrices, 2, step, 1));
  const Value best =
      reduce(select(less(rows, here), number(sizes, -1), sizes), Reducer::first_max, {1});
  const Value order = select(equal(rows, here), best, select(equal(rows, best), here, rows));
  const Value swapped = gather_elements(matrices, ops::broadcast(order, matrices.shape()), 1);
  const Value pivot_row = ops::slice(swapped, 1, step, 1),
              pivot = ops::slice(pivot_row, 2, step, 1);
  const Value zero = number(pivot, 0);
  const Value factors = select(equal(pivot, zero), zero, ops::slice(swapped, 2, step, 1) / pivot);
  body.graph.add_output("matrices", swapped - factors * pivot_row);
  body.graph.add_output("determinants", so_far * select(equal(best, here), pivot, -pivot));
  return ops::reshape(ops::loop(graph, {size, step}, first, std::move(body)).at(1), batch);
}

}  // namespace burnish::spell
