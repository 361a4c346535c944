#include "ops/gather.h"

#include <fmt/format.h>

namespace burnish::ops {

std::string Gather::attributes() const { return fmt::format("axis {}", axis); }

std::vector<TensorType> Gather::infer(std::span<const TensorType> in, Requirements& needs) const {
  const TensorType &x = in[0], &positions = in[1];
  const std::string problem =
      fmt::format("cannot gather on axis {} of {} at {}", axis, to_string(x), to_string(positions));
  needs.need(boolean(axis >= 0 && axis < x.rank() && is_integer(positions.dtype)), problem);
  needs.need(is_less(0, x.dim(axis)) || is_equal(positions.size(), 0), problem);
  Shape shape = x.shape;
  shape.insert(shape.erase(shape.begin() + axis), positions.shape.begin(), positions.shape.end());
  return {{x.dtype, shape}};
}

Exprs Gather::compute(const Indices& at, std::span<const Operand> in) const {
  const Operand &x = in[0], &positions = in[1];
  const auto first = at.begin() + axis, last = first + positions.rank();
  const Expr given = cast(DType::i64, positions(Indices(first, last)));
  const Expr from_end = call(Fn::less, {given, index_value(0)});
  return {lookup(select(from_end, given + index_value(x.dim(axis)), given), x.dim(axis),
                 [&](const Index& position) {
                   Indices indices(at.begin(), first);
                   indices.push_back(position);
                   indices.insert(indices.end(), last, at.end());
                   return x(indices);
                 })};
}

Value gather(Value x, Value positions, int axis) { return add_op(Gather(axis), {x, positions}); }

}  // namespace burnish::ops
