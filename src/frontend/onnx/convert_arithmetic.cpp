#include <cmath>
#include <limits>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/float_sizes.h"
#include "frontend/spell/functions.h"
#include "ops/bitcast.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Values cast_to(Call& call, DType dtype) {
  call.ignore({"saturate", "round_mode"});  // They concern 8-bit floats.
  return {spell::cast_keeping_sizes(call.input(0), dtype, call.known())};
}

std::optional<Value> clip_bound(Call& call, std::string_view name, size_t position) {
  if (call.opset() >= 11) {
    const std::optional<Value> bound = call.optional_input(position);
    return bound ? std::optional(ops::reshape(*bound, {})) : std::nullopt;
  }
  const auto* bound = call.attribute<float>(name);
  return bound ? std::optional(spell::number(call.input(0), *bound)) : std::nullopt;
}

// The two may differ in type. Wrapping in 64 bits leaves the right low bits.
Value integer_power(Value base, Value exponent) {
  const Values wide{ops::cast(base, DType::i64), ops::cast(exponent, DType::i64)};
  return ops::cast(ops::elementwise(Fn::pow, wide), base.dtype());
}

// Rounded toward zero, but a whole result that pow misses by its rounding stays whole.
Value fractional_power(Value base, Value exponent) {
  const Value real =
      ops::elementwise(Fn::pow, {ops::cast(base, DType::f64), ops::cast(exponent, DType::f64)});
  const Value whole = spell::unary(Fn::round, real);
  const Value is_whole =
      spell::less(spell::unary(Fn::abs, real - whole), spell::unary(Fn::abs, whole) * 0x1p-46);
  return ops::cast(spell::select(is_whole, whole, real), base.dtype());
}

}  // namespace

Values bit_cast(Call& call) { return {ops::bitcast(call.input(0), to_dtype(call.integer("to")))}; }

Values bit_shift(Call& call) {
  if (!call.attribute<std::string>("direction"))
    throw invalid("it lacks the attribute 'direction'");
  const Fn fn =
      call.choice<Fn>("direction", {{"LEFT", Fn::shift_left}, {"RIGHT", Fn::shift_right}});
  const Values in = spell::stretch_together({call.input(0), call.input(1)});
  return {fn == Fn::shift_left ? ops::elementwise(fn, in) : spell::shift_right(in[0], in[1])};
}

Values cast(Call& call) { return cast_to(call, to_dtype(call.integer("to"))); }
Values cast_like(Call& call) { return cast_to(call, call.input(1).dtype()); }

Values clip(Call& call) {
  Value x = call.input(0);
  if (const auto low = clip_bound(call, "min", 1)) x = spell::max(x, *low);
  if (const auto high = clip_bound(call, "max", 2)) x = spell::min(x, *high);
  return {x};
}

Values is_inf(Call& call) {
  const Value x = call.input(0);
  const auto detect = [&](std::string_view name, double value) {
    return spell::equal(x, spell::number(x, call.flag(name, true) ? value : std::nan("")));
  };
  const Value below = detect("detect_negative", -infinity);
  return {spell::either(below, detect("detect_positive", infinity))};
}

Values mean(Call& call) {
  const Values terms = spell::stretch_together(call.inputs());
  const Value total = spell::fold(Fn::add, terms);
  return {total / spell::count(total, std::ssize(terms))};
}

Values mod(Call& call) {
  const Values in = spell::stretch_together({call.input(0), call.input(1)});
  const Value a = in[0], b = in[1];
  if (is_float(a.dtype()))
    return {call.flag("fmod") ? spell::float_remainder(a, b) : spell::float_modulo(a, b)};
  if (call.flag("fmod")) return {ops::elementwise(Fn::rem, {a, b})};
  const Value result = spell::floor_mod(a, b);
  // Models pad a dynamic size by `-size % multiple`, which has to stay an index.
  if (result.type().size() != 1 || result.dtype() != DType::i64) return {result};
  const std::optional<Indices> size = call.indices_if_known(a), multiple = call.indices_if_known(b);
  if (!size || !multiple || size->at(0).is_constant() || !always_at_most(1, multiple->at(0)))
    return {result};
  return {ops::reshape(ops::sizes(call.graph(), {burnish::mod(size->at(0), multiple->at(0))}),
                       result.shape())};
}

Values pow(Call& call) {
  const Values in = spell::stretch_together({call.input(0), call.input(1)});
  const Value base = in[0], exponent = in[1];
  const std::optional<double> known = call.scalar(exponent);
  if (!is_float(base.dtype())) {
    if (is_float(exponent.dtype()) && !(known && *known == std::floor(*known)))
      return {fractional_power(base, exponent)};
    return {integer_power(base, exponent)};
  }
  return {spell::power(base, exponent, call.known())};
}

Values reciprocal(Call& call) { return {1 / call.input(0)}; }

Values where(Call& call) {
  return {ops::elementwise(Fn::select,
                           spell::stretch_together({call.input(0), call.input(1), call.input(2)}))};
}

}  // namespace burnish::onnx::convert
