#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"

namespace burnish::onnx::convert {
namespace {

using Axes = std::vector<int>;

Values drop_unless_kept(Call& call, Value reduced, const Axes& axes) {
  return {call.flag("keepdims", true) ? reduced : spell::squeeze(reduced, axes)};
}

// The axes became an input in opset `since`.
Values reduction(Call& call, Value (*reduce)(Value, const Axes&), int64_t since = 18) {
  const Value x = call.input(0);
  Axes axes = to_axes(call.list("axes", 1, since).value_or(Indices()), x.rank());
  if (!call.flag("noop_with_empty_axes") && axes.empty()) axes = spell::axes_between(0, x.rank());
  return drop_unless_kept(call, reduce(x, axes), axes);
}

template <Reducer reducer>
Value folded(Value x, const Axes& axes) {
  return spell::reduce(x, reducer, axes);
}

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

Values reduce_l2(Call& call) {
  return reduction(call, [](Value x, const Axes& axes) { return spell::norm(x, axes, 2); });
}

Values reduce_log_sum(Call& call) {
  return reduction(
      call, [](Value x, const Axes& axes) { return spell::unary(Fn::log, spell::sum(x, axes)); });
}

Values reduce_log_sum_exp(Call& call) { return reduction(call, spell::log_sum_exp); }
Values reduce_max(Call& call) { return reduction(call, folded<Reducer::max>); }
Values reduce_mean(Call& call) { return reduction(call, spell::mean); }
Values reduce_min(Call& call) { return reduction(call, folded<Reducer::min>); }
Values reduce_prod(Call& call) { return reduction(call, folded<Reducer::product>); }
Values reduce_sum(Call& call) { return reduction(call, spell::sum, 13); }

Values reduce_sum_square(Call& call) {
  return reduction(call, [](Value x, const Axes& axes) { return spell::sum(x * x, axes); });
}

}  // namespace burnish::onnx::convert
