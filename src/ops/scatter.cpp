#include "ops/scatter.h"

#include <fmt/format.h>

#include "ir/print.h"

namespace burnish::ops {

std::string Scatter::attributes() const { return reducer ? to_string(*reducer) : "replace"; }

std::vector<TensorType> Scatter::infer(std::span<const TensorType> in, Requirements& needs) const {
  const TensorType &x = in[0], &positions = in[1], &updates = in[2];
  const std::string problem = fmt::format("cannot scatter {} at {} into {}", to_string(updates),
                                          to_string(positions), to_string(x));
  needs.need(boolean(x.rank() == 2 && positions.rank() == 1 && updates.rank() == 2 &&
                     positions.dtype == DType::i64 && updates.dtype == x.dtype),
             problem);
  needs.need(is_equal(updates.dim(0), positions.dim(0)) && is_equal(updates.dim(1), x.dim(1)),
             problem);
  if (reducer == Reducer::sum || reducer == Reducer::product)
    result_type(Fn::add, std::vector{x.dtype, x.dtype});
  return {x};
}

Stmt Scatter::loops(std::span<const Buffer> in, std::span<const Buffer> out) const {
  const Buffer &x = in[0], &positions = in[1], &updates = in[2], &y = out[0];
  const Var row = Var::axis("row", x.shape()[0]), column = Var::axis("column", x.shape()[1]);
  const Var i = Var::axis("i", positions.shape()[0]), once = Var::axis("once", 1);
  const Stmt copy =
      make_for(column, LoopKind::serial, make_store({{y, {row, column}, load(x, {row, column})}}));

  const Expr position = load(positions, {i}), update = load(updates, {i, column});
  const Expr value = reducer ? combine(*reducer, {load(y, {row, column})}, {update})[0] : update;
  const Expr exists = call(Fn::less_equal, {index_value(0), position}) &&
                      call(Fn::less, {position, index_value(row.extent())});
  const Stmt write = make_let(
      row, position, make_for(column, LoopKind::serial, make_store({{y, {row, column}, value}})));
  // Two updates may have one position, so one thread makes them all.
  return make_block(
      {make_for(row, LoopKind::parallel, copy), Stmt({Barrier{}}),
       make_for(once, LoopKind::parallel, make_for(i, LoopKind::serial, make_if(exists, write)))});
}

Value scatter(Value x, Value positions, Value updates, std::optional<Reducer> reducer) {
  return add_op(Scatter(reducer), {x, positions, updates});
}

}  // namespace burnish::ops
