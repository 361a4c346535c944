#include "ops/cumulate.h"

#include "ir/print.h"
#include "ops/reshape.h"

namespace burnish::ops {

std::string Cumulate::attributes() const { return to_string(reducer); }

std::vector<TensorType> Cumulate::infer(std::span<const TensorType> in,
                                        Requirements& /*needs*/) const {
  return {{result_type(Fn::add, std::vector{in[0].dtype, in[0].dtype}), in[0].shape}};
}

Stmt Cumulate::loops(std::span<const Buffer> in, std::span<const Buffer> out) const {
  const Buffer &x = in[0], &y = out[0];
  const std::vector<Var> axes = make_axes(x.shape());
  const Indices at = to_indices(axes);
  const Expr term = load(x, at), before = load(y, {at[0], at[1] - 1, at[2]});
  const Stmt step =
      make_store({{y, at, guard(is_equal(at[1], 0), term, combine(reducer, {before}, {term})[0])}});
  return make_for(axes[0], LoopKind::parallel,
                  make_for(axes[1], LoopKind::serial, make_for(axes[2], LoopKind::serial, step)));
}

Value cumulate(Value x, Reducer reducer, int axis) {
  const std::span shape(x.shape());
  const Value lines =
      reshape(x, {product(shape.first(axis)), shape[axis], product(shape.subspan(axis + 1))});
  return reshape(add_op(Cumulate(reducer), {lines}), x.shape());
}

}  // namespace burnish::ops
