#include <cmath>
#include <limits>

#include "frontend/onnx/convert.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/float_sizes.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

Values cast_to(Call& call, DType dtype) {
  call.ignore({"saturate", "round_mode"});  // They concern 8-bit floats.
  const Value x = call.input(0);
  // A dynamic size that comes back from floats has to be an index again.
  const bool may_be_size = is_float(x.dtype()) && (dtype == DType::i64 || dtype == DType::i32);
  const auto fractions = may_be_size ? spell::as_fractions(x, call.known()) : std::nullopt;
  if (!fractions || call.known().tensor(x)) return {ops::cast(x, dtype)};
  Indices sizes;
  for (const spell::Fraction& each : *fractions) sizes.push_back(each.truncated());
  return {ops::cast(ops::reshape(ops::sizes(call.graph(), sizes), x.shape()), dtype)};
}

std::optional<Value> clip_bound(Call& call, std::string_view name, size_t position) {
  if (call.opset() >= 11) {
    const std::optional<Value> bound = call.optional_input(position);
    return bound ? std::optional(ops::reshape(*bound, {})) : std::nullopt;
  }
  const auto* bound = call.attribute<float>(name);
  return bound ? std::optional(spell::number(call.input(0), *bound)) : std::nullopt;
}

// By squaring, for each bit of the exponent. Exponents from 64 up overflow every base but 0, 1 and
// -1, for which all that matters is whether the exponent is odd. So too for negative ones.
Value integer_power(Value base, Value exponent) {
  constexpr int bits = 6;
  exponent = ops::cast(exponent, DType::i64);
  const auto masked = [&](int mask) {
    return ops::elementwise(Fn::bit_and, {exponent, spell::number(exponent, mask)});
  };
  const Value one = spell::number(base, 1), negative = spell::less(exponent, 0);
  const Value extreme = spell::either(negative, spell::less((1 << bits) - 1, exponent));
  exponent = spell::select(extreme, masked(1) + 2, exponent);
  Value square = spell::select(negative, one / base, base), result = one;
  for (int bit = 0; bit < bits; ++bit, square = square * square)
    result = result * spell::select(spell::less(0, masked(1 << bit)), square, one);
  return result;
}

}  // namespace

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

Values is_nan(Call& call) {
  return {spell::unary(Fn::bit_not, spell::equal(call.input(0), call.input(0)))};
}

Values mean(Call& call) {
  const Values terms = call.inputs();
  const Value total = spell::fold(Fn::add, terms);
  return {total / spell::count(total, std::ssize(terms))};
}

Values mod(Call& call) {
  const Value a = call.input(0), b = call.input(1);
  // a - trunc(a / b) * b is far from it once the quotient is large.
  if (is_float(a.dtype())) throw unsupported("the remainder of floats");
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
  const Value base = call.input(0), exponent = call.input(1);
  const std::optional<double> known = call.scalar(exponent);
  if (!is_float(base.dtype())) {
    if (is_float(exponent.dtype()) && !(known && *known == std::floor(*known)))
      throw unsupported("an integer to a fractional power");
    return {integer_power(base, exponent)};
  }
  if (!known) return {ops::elementwise(Fn::pow, {base, ops::cast(exponent, base.dtype())})};
  const Value result = spell::power(base, *known);
  return {exponent.rank() > base.rank() ? ops::broadcast(result, exponent.shape()) : result};
}

Values reciprocal(Call& call) { return {1 / call.input(0)}; }
Values where(Call& call) { return {spell::select(call.input(0), call.input(1), call.input(2))}; }

}  // namespace burnish::onnx::convert
