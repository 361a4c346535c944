#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

Value running(Call& call, Value x, int axis, Reducer reducer) {
  return spell::running(x, reducer, axis, {call.flag("reverse"), call.flag("exclusive")});
}

// [what lies before the axis, the axis, what lies after it]
Shape lines_along(Call& call, Value x, Value axis) {
  const Value number = ops::iota(call.graph(), x.rank()), one = spell::number(number, 1);
  const Value flags = spell::axis_flags(axis, x.rank());
  const Value named = spell::sum(spell::select(flags, number, spell::number(number, 0)), {0});
  Shape lines;
  for (const Value part : {spell::less(number, named), flags, spell::less(named, number)}) {
    const Value sizes = spell::select(part, ops::sizes(call.graph(), x.shape()), one);
    lines.push_back(
        call.indices(spell::reduce(sizes, Reducer::product, {0}), "a size", spell::any_size).at(0));
  }
  return lines;
}

Values cumulative(Call& call, Reducer reducer) {
  const Value x = call.input(0), axis = call.input(1);
  spell::need_rank(x, 1, x.rank(), "a tensor with an axis");
  if (axis.type().size() != 1) throw invalid("it needs one axis");
  if (const std::optional<Value> named = call.varying_list(1, 0)) {
    const Value lines = ops::reshape(x, lines_along(call, x, *named));
    return {ops::reshape(running(call, lines, 1, reducer), x.shape())};
  }
  return {running(call, x, to_axes(call.indices(axis, "its axis"), x.rank()).at(0), reducer)};
}

}  // namespace

Values cum_prod(Call& call) { return cumulative(call, Reducer::product); }
Values cum_sum(Call& call) { return cumulative(call, Reducer::sum); }

Values log_cum_sum_exp(Call& call) {
  const Value x = call.input(0);
  return {spell::running_log_sum_exp(x, to_axis(call.integer("axis", 0), x.rank()))};
}

}  // namespace burnish::onnx::convert
