#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/statistics.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/elementwise.h"

namespace burnish::tensorflow::convert {
namespace {

using Axes = std::vector<int>;

Items reduction(Call& call, Value (*reduce)(Value, const Axes&)) {
  const Value x = call.input(0);
  const Axes axes = call.axes(1, x.rank());
  const Value reduced = reduce(x, axes);
  return {call.flag("keep_dims") ? reduced : spell::squeeze(reduced, axes)};
}

Items position_of(Call& call, Reducer extreme) {
  const Value given = call.input(0);
  const Value x = given.dtype() == DType::boolean ? ops::cast(given, DType::u8) : given;
  const int axis = call.axis(1, x.rank());
  call.graph().require(is_less(0, x.dim(axis)), "an empty axis has no extreme");
  return {ops::cast(spell::squeeze(spell::reduce(x, extreme, {axis}), {axis}),
                    call.dtype("output_type", DType::i64))};
}

Items running(Call& call, Reducer reducer) {
  const Value x = call.input(0);
  return {spell::running(x, reducer, call.axis(1, x.rank()),
                         {call.flag("reverse"), call.flag("exclusive")})};
}

}  // namespace

Items arg_max(Call& call) { return position_of(call, Reducer::first_max); }
Items arg_min(Call& call) { return position_of(call, Reducer::first_min); }

Items log_softmax(Call& call) {
  const Value x = call.input(0);
  return {spell::log_softmax(x, {to_axis(-1, x.rank())})};
}

Items reduce_max(Call& call) { return reduction(call, spell::reduce_by<Reducer::max>); }
Items reduce_mean(Call& call) { return reduction(call, spell::mean); }
Items reduce_min(Call& call) { return reduction(call, spell::reduce_by<Reducer::min>); }

Items reduce_norm(Call& call) {
  return reduction(call, [](Value x, const Axes& axes) { return spell::norm(x, axes, 2); });
}

Items reduce_product(Call& call) { return reduction(call, spell::reduce_by<Reducer::product>); }
Items reduce_sum(Call& call) { return reduction(call, spell::sum); }
Items running_product(Call& call) { return running(call, Reducer::product); }
Items running_sum(Call& call) { return running(call, Reducer::sum); }

// Only TFLite has the factor.
Items softmax(Call& call) {
  const Value x = call.input(0);
  return {spell::softmax(x * call.real("beta", 1), {to_axis(-1, x.rank())})};
}

}  // namespace burnish::tensorflow::convert
