#include "ops/reduce.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/print.h"

namespace burnish::ops {
namespace {

bool gives_position(Reducer reducer) {
  return reducer == Reducer::first_max || reducer == Reducer::first_min;
}

}  // namespace

std::string Reduce::attributes() const {
  return fmt::format("{} over {}", to_string(reducer), fmt::join(axes, ","));
}

std::vector<TensorType> Reduce::infer(std::span<const TensorType> in, Requirements& needs) const {
  const TensorType& x = in[0];
  const bool orders = reducer == Reducer::min || reducer == Reducer::max;
  TensorType result{result_type(orders ? Fn::max : Fn::add, std::vector{x.dtype, x.dtype}),
                    x.shape};
  if (gives_position(reducer)) result.dtype = DType::i64;
  for (const int axis : axes) {
    needs.need(
        boolean(axis >= 0 && axis < x.rank() && std::ranges::count(axes, axis) == 1),
        fmt::format("cannot reduce {} over the axes {}", to_string(x), fmt::join(axes, ", ")));
    result.shape[axis] = 1;
  }
  return {result};
}

Exprs Reduce::compute(const Indices& at, std::span<const Operand> in) const {
  const Operand& x = in[0];
  Shape extents;
  for (const int axis : axes) extents.push_back(x.dim(axis));
  const auto element = [&](const Indices& k) {
    Indices indices = at;
    for (size_t i = 0; i < axes.size(); ++i) indices[axes[i]] = k[i];
    return x(indices);
  };
  if (!gives_position(reducer)) return {burnish::reduce(reducer, extents, element)};
  const Var k = Var::axis("k", product(extents));
  if (k.extent() == 1) return {index_value(0)};
  const Reduction pairs{reducer, {k}, {element(unflatten(k, extents)), index_value(k)}};
  return {reduced(std::make_shared<const Reduction>(pairs), 1)};
}

Value reduce(Value x, Reducer reducer, std::vector<int> axes) {
  std::ranges::sort(axes);
  return add_op(Reduce(reducer, std::move(axes)), {x});
}

}  // namespace burnish::ops
