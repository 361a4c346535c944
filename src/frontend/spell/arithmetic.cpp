#include "frontend/spell/arithmetic.h"

#include <fmt/format.h>

#include <cmath>

#include "frontend/spell/lists.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/relabel.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish {

Value operator-(Value x) { return spell::unary(Fn::neg, x); }
Value operator+(Value a, Value b) { return ops::add(a, b); }
Value operator-(Value a, Value b) { return ops::sub(a, b); }
Value operator*(Value a, Value b) { return ops::mul(a, b); }
Value operator/(Value a, Value b) { return ops::div(a, b); }
Value operator+(Value a, double b) { return a + spell::number(a, b); }
Value operator-(Value a, double b) { return a - spell::number(a, b); }
Value operator*(Value a, double b) { return b == 1 ? a : a * spell::number(a, b); }
Value operator/(double a, Value b) { return spell::number(b, a) / b; }

namespace spell {
namespace {

// Beyond this the rounding errors of repeated squaring outgrow those of pow.
constexpr double largest_multiplied_exponent = 16;

Value whole_power(Value x, int exponent) {
  if (exponent == 1) return x;
  const Value root = whole_power(x, exponent / 2), square = root * root;
  return exponent % 2 == 0 ? square : square * x;
}

}  // namespace

Value number(Value like, double value) {
  if (!is_float(like.dtype()) && value != std::floor(value))
    throw UserError({.cause = fmt::format("it needs floats, and got {}", to_string(like.dtype())),
                     .cure = "add a Cast to the model"});
  return ops::scalar(like, value);
}

Value count(Value like, const Index& value) {
  if (value.is_constant()) return number(like, static_cast<double>(value.constant()));
  return ops::relabel(ops::reshape(ops::sizes(*like.graph, {value}), {}), like.dtype());
}

Value unary(Fn fn, Value x) { return ops::elementwise(fn, {x}); }

Value fold(Fn fn, const Values& terms) {
  Value result = terms.at(0);
  for (const Value term : std::span(terms).subspan(1))
    result = ops::elementwise(fn, {result, term});
  return result;
}

Value min(Value a, Value b) { return ops::elementwise(Fn::min, {a, b}); }
Value max(Value a, Value b) { return ops::elementwise(Fn::max, {a, b}); }
Value less(Value a, Value b) { return ops::elementwise(Fn::less, {a, b}); }
Value less(Value a, double b) { return less(a, number(a, b)); }
Value less(double a, Value b) { return less(number(b, a), b); }
Value equal(Value a, Value b) { return ops::elementwise(Fn::equal, {a, b}); }
Value either(Value a, Value b) { return ops::elementwise(Fn::bit_or, {a, b}); }
Value both(Value a, Value b) { return ops::elementwise(Fn::bit_and, {a, b}); }
Value logical_not(Value x) { return unary(Fn::bit_not, x); }

Value is_nan(Value x) { return logical_not(equal(x, x)); }

Value select(Value condition, Value a, Value b) {
  return ops::elementwise(Fn::select, {condition, a, b});
}

Value clip(Value x, double low, double high) {
  const Value raised = max(x, number(x, low));
  return min(raised, number(x, high));
}

Value sign(Value x) {
  const Value positive = less(0, x), one = number(x, 1), negative = less(x, 0);
  return select(positive, one, select(negative, number(x, -1), x));
}

Value power(Value x, double exponent) {
  if (exponent == 0) return ops::broadcast(number(x, 1), x.shape());
  if (exponent == std::floor(exponent) && std::abs(exponent) <= largest_multiplied_exponent) {
    const Value product = whole_power(x, static_cast<int>(std::abs(exponent)));
    return exponent < 0 ? 1 / product : product;
  }
  if (exponent == 0.5) return unary(Fn::sqrt, x);
  return ops::elementwise(Fn::pow, {x, number(x, exponent)});
}

Value power(Value x, Value exponent, Known& known) {
  const std::optional<double> fixed = known_number(exponent, known);
  if (!fixed) return ops::elementwise(Fn::pow, {x, ops::cast(exponent, x.dtype())});
  const Value result = power(x, *fixed);
  return exponent.rank() > x.rank() ? ops::broadcast(result, exponent.shape()) : result;
}

Value shift_right(Value x, Value places) {
  const auto shifted = [&](Value y) { return ops::elementwise(Fn::shift_right, {y, places}); };
  if (!is_signed_integer(x.dtype())) return shifted(x);
  const Value of_negative = logical_not(shifted(logical_not(x)));
  return select(less(x, 0), of_negative, shifted(x));
}

Value floor_mod(Value a, Value b) {
  const Value rest = ops::elementwise(Fn::rem, {a, b}), below = less(rest, 0);
  const Value opposed = ops::elementwise(Fn::bit_xor, {below, less(b, 0)});
  const Value inexact = logical_not(equal(rest, number(rest, 0)));
  return select(both(opposed, inexact), rest + b, rest);
}

Value floor_div(Value a, Value b) { return (a - floor_mod(a, b)) / b; }

}  // namespace spell
}  // namespace burnish
