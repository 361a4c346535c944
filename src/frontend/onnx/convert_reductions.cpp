#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

using Axes = std::vector<int>;

Values drop_unless_kept(Call& call, Value reduced, const Axes& axes) {
  return {call.flag("keepdims", true) ? reduced : spell::squeeze(reduced, axes)};
}

using Fold = Value (*)(Value, const Axes&);

// Each axis becomes two, one that is kept and one that is reduced, and either has one element.
Value reduce_named(Call& call, Fold reduce, Value named) {
  const Value x = call.input(0);
  const bool keeps = call.flag("keepdims", true), empty_is_all = !call.flag("noop_with_empty_axes");
  if (x.rank() == 0) return reduce(x, {});
  Value flags = spell::axis_flags(named, x.rank());
  if (empty_is_all) flags = spell::either(flags, spell::less(spell::count(named, named.dim(0)), 1));
  const Value sizes = ops::sizes(call.graph(), x.shape()), one = spell::number(sizes, 1);
  const Shape kept = call.indices(spell::select(flags, one, sizes), "a size", spell::any_size);
  const Shape gone = call.indices(spell::select(flags, sizes, one), "a size", spell::any_size);
  Shape split;
  Axes axes;
  for (int i = 0; i < x.rank(); ++i) {
    split.insert(split.end(), {kept[i], gone[i]});
    axes.push_back(2 * i + 1);
  }
  const Value result = reduce(ops::reshape(x, split), axes);
  if (keeps) return ops::reshape(result, kept);
  const int64_t count = spell::need_constant(named.dim(0), "the number of its axes");
  return ops::reshape(result, spell::shape_without(x, flags, count, call.known()));
}

// The axes became an input in opset `since`.
Values reduction(Call& call, Fold reduce, int64_t since = 18) {
  if (const auto named = call.varying_list(1, since)) return {reduce_named(call, reduce, *named)};
  const Value x = call.input(0);
  Axes axes = to_axes(call.list("axes", 1, since).value_or(Indices()), x.rank());
  if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = spell::axes_between(0, x.rank());
  return drop_unless_kept(call, reduce(x, axes), axes);
}

// Integers go through floats, and the result is rounded toward zero.
template <Fold reduce>
Value in_floats(Value x, const Axes& axes) {
  if (is_float(x.dtype())) return reduce(x, axes);
  return ops::cast(reduce(ops::cast(x, DType::f64), axes), x.dtype());
}

Value length(Value x, const Axes& axes) { return spell::norm(x, axes, 2); }
Value log_sum(Value x, const Axes& axes) { return spell::unary(Fn::log, spell::sum(x, axes)); }

Values position_of(Call& call, Reducer extreme) {
  const Value x = call.input(0);
  const int axis = to_axis(call.integer("axis", 0), x.rank());
  call.graph().require(is_less(0, x.dim(axis)), "an empty axis has no extreme");
  if (!call.flag("select_last_index"))
    return drop_unless_kept(call, spell::reduce(x, extreme, {axis}), {axis});
  const Value from_end = spell::reduce(spell::reverse(x, axis), extreme, {axis});
  return drop_unless_kept(call, spell::count(from_end, x.dim(axis) - 1) - from_end, {axis});
}

Axes spatial_axes(Call& call) {
  spell::need_image(call.input(0));
  return spell::axes_between(2, call.input(0).rank());
}

}  // namespace

Values arg_max(Call& call) { return position_of(call, Reducer::first_max); }
Values arg_min(Call& call) { return position_of(call, Reducer::first_min); }

Values global_average_pool(Call& call) { return {spell::mean(call.input(0), spatial_axes(call))}; }

Values global_lp_pool(Call& call) {
  return {
      spell::norm(call.input(0), spatial_axes(call), static_cast<double>(call.positive("p", 2)))};
}

Values global_max_pool(Call& call) {
  return {spell::reduce(call.input(0), Reducer::max, spatial_axes(call))};
}

Values reduce_l1(Call& call) {
  return reduction(call, [](Value x, const Axes& axes) { return spell::norm(x, axes, 1); });
}

Values reduce_l2(Call& call) { return reduction(call, in_floats<length>); }
Values reduce_log_sum(Call& call) { return reduction(call, in_floats<log_sum>); }
Values reduce_log_sum_exp(Call& call) { return reduction(call, in_floats<spell::log_sum_exp>); }
Values reduce_max(Call& call) { return reduction(call, spell::reduce_by<Reducer::max>); }
Values reduce_mean(Call& call) { return reduction(call, spell::mean); }
Values reduce_min(Call& call) { return reduction(call, spell::reduce_by<Reducer::min>); }
Values reduce_prod(Call& call) { return reduction(call, spell::reduce_by<Reducer::product>); }
Values reduce_sum(Call& call) { return reduction(call, spell::sum, 13); }

Values reduce_sum_square(Call& call) {
  return reduction(call, [](Value x, const Axes& axes) { return spell::sum(x * x, axes); });
}

}  // namespace burnish::onnx::convert
