#include <cmath>

#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/float_sizes.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "ops/bitcast.h"
#include "ops/elementwise.h"

namespace burnish::tensorflow::convert {
namespace {

constexpr int64_t most_bits = 16;

Values first_inputs(Call& call, size_t count) {
  Values values;
  while (values.size() < count) values.push_back(call.input(values.size()));
  return spell::stretch_together(values);
}

Value are_equal(Call& call) {
  call.ignore({"incompatible_shape_error"});  // Shapes that do not broadcast are always refused.
  return ops::elementwise(Fn::equal, first_inputs(call, 2));
}

Value round_up_from_half(Value x) { return spell::unary(Fn::floor, x + 0.5); }

}  // namespace

Items add_all(Call& call) { return {spell::fold(Fn::add, call.inputs())}; }

Items bitcast(Call& call) {
  const DType dtype = call.dtype("type");
  if (size_bytes(dtype) != size_bytes(call.input(0).dtype()))
    throw unsupported("a bitcast to another width");
  return {ops::bitcast(call.input(0), dtype)};
}

Items cast(Call& call) {
  if (call.flag("Truncate")) throw unsupported("a cast that truncates floats");
  return {spell::cast_keeping_sizes(call.input(0), call.dtype("DstT"), call.known())};
}

Items clip(Call& call) {
  const Values in = first_inputs(call, 3);
  return {spell::max(spell::min(in[0], in[2]), in[1])};
}

Items equal(Call& call) { return {are_equal(call)}; }

// The range is first moved so that zero is one of its steps.
Items fake_quantize(Call& call) {
  const Value x = call.input(0);
  const auto bound = [&](size_t position, std::string_view name, float otherwise) {
    const std::optional<Value> given = call.optional_input(position);
    return given ? *given : spell::number(x, call.real(name, otherwise));
  };
  const Value low = bound(1, "min", -6), high = bound(2, "max", 6), zero = spell::number(x, 0);
  const int64_t bits = call.positive("num_bits", 8);
  if (bits > most_bits) throw invalid("it has more than 16 bits");
  const double steps = std::exp2(bits) - (call.flag("narrow_range") ? 2 : 1);
  const Value step = (high - low) / spell::number(x, steps);
  const Value below = round_up_from_half(spell::clip(-low / step, 0, steps));
  const Value least = -below * step, most = (-below + steps) * step;
  const Value level =
      round_up_from_half((spell::max(spell::min(x, most), least) - least) * (steps / (high - low)));
  return {spell::select(spell::equal(step, zero), zero, (level - below) * step)};
}

Items leaky_relu(Call& call) {
  const Value x = call.input(0);
  return {spell::leaky_relu(x, spell::number(x, call.real("alpha", 0.2F)))};
}

Items not_equal(Call& call) { return {spell::logical_not(are_equal(call))}; }

Items pow(Call& call) {
  const Values in = first_inputs(call, 2);
  return {is_float(in[0].dtype()) ? spell::power(in[0], in[1], call.known())
                                  : ops::elementwise(Fn::pow, in)};
}

Items select(Call& call) { return {ops::elementwise(Fn::select, first_inputs(call, 3))}; }

// The older form, in which a vector of conditions runs along the first axis.
Items select_rows(Call& call) {
  const Value condition = call.input(0), x = call.input(1);
  const bool by_rows = condition.rank() == 1 && x.rank() > 1;
  return {
      spell::select(by_rows ? spell::along(condition, 0, x.rank()) : condition, x, call.input(2))};
}

}  // namespace burnish::tensorflow::convert
