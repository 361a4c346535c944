#include "frontend/spell/functions.h"

#include <limits>
#include <numbers>

#include "frontend/spell/arithmetic.h"
#include "ops/bitcast.h"
#include "ops/elementwise.h"

namespace burnish::spell {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
// Beyond this, adding one to the square changes nothing.
constexpr double huge = 0x1p28;

constexpr int fraction_bits = 52;
constexpr int exponent_bits = 11;

Value abs(Value x) { return unary(Fn::abs, x); }
Value sqrt(Value x) { return unary(Fn::sqrt, x); }
Value log(Value x) { return unary(Fn::log, x); }
Value is(Value x, double value) { return equal(x, number(x, value)); }

Value with_sign_of(Value x, Value magnitude) {
  return select(is(x, 0), x, select(less(x, 0), -magnitude, magnitude));
}

Value bits_of(Value x, int first, int count) {
  const Value shifted = ops::elementwise(Fn::shift_right, {x, number(x, first)});
  const auto mask = static_cast<double>((int64_t{1} << count) - 1);
  return ops::elementwise(Fn::bit_and, {shifted, number(x, mask)});
}

// A float64's magnitude is `significand * 2^(exponent - 1075)`.
struct Parts {
  Value significand;
  Value exponent;
};

Parts parts_of(Value x) {
  const Value bits = ops::bitcast(x, DType::i64), one = number(bits, 1);
  const Value stored = bits_of(bits, fraction_bits, exponent_bits);
  return {bits_of(bits, 0, fraction_bits) + min(stored, one) * 0x1p52, max(stored, one)};
}

// a * b % modulus, for numbers below 2^54. Floats find the quotient to within a few, so the
// difference is small, and right even though both of its terms wrap.
Value modular_product(Value a, Value b, Value modulus) {
  const auto real = [](Value x) { return ops::cast(x, DType::f64); };
  const Value quotient = ops::cast(real(a) * real(b) / real(modulus), DType::i64);
  return floor_mod(a * b - quotient * modulus, modulus);
}

}  // namespace

// Kahan's way: the rounding of 1 + x cancels between the logarithm and the divisor.
Value log1p(Value x) {
  const Value sum = x + 1;
  return select(either(is(sum, 1), is(x, infinity)), x, log(sum) * (x / (sum - 1)));
}

Value expm1(Value x) {
  const Value power = unary(Fn::exp, x), plain = power - 1;
  const Value small = select(is(power, 1), x, plain * (x / log(power)));
  return select(less(abs(x), 0.5), small, plain);
}

Value tan(Value x) { return unary(Fn::sin, x) / unary(Fn::cos, x); }
Value asin(Value x) { return unary(Fn::atan, x / sqrt((-x + 1) * (x + 1))); }
Value acos(Value x) { return unary(Fn::atan, sqrt((-x + 1) / (x + 1))) * 2; }

Value atan2(Value y, Value x) {
  const auto has_minus = [](Value a) { return either(less(a, 0), less(1 / a, 0)); };
  const Value angle = unary(Fn::atan, select(is(y, 0), y, y / x));
  const Value half_turn = number(y, std::numbers::pi);
  return select(has_minus(x), angle + select(has_minus(y), -half_turn, half_turn), angle);
}

Value sinh(Value x) {
  const Value grown = expm1(abs(x)), small = (grown + grown / (grown + 1)) * 0.5;
  return with_sign_of(x, select(less(abs(x), 20), small, cosh(x)));
}

// From the root of exp(x), which overflows before the result does.
Value cosh(Value x) {
  const Value root = unary(Fn::exp, abs(x) * 0.5);
  return root * 0.5 * root + 0.5 / (root * root);
}

Value asinh(Value x) {
  const Value size = abs(x), square = x * x;
  const Value usual = log1p(size + square / (sqrt(square + 1) + 1));
  return with_sign_of(x, select(less(huge, size), log(size) + std::numbers::ln2, usual));
}

Value acosh(Value x) {
  const Value excess = x - 1, usual = log1p(excess + sqrt(excess) * sqrt(x + 1));
  return select(less(huge, x), log(x) + std::numbers::ln2, usual);
}

Value atanh(Value x) { return (log1p(x) - log1p(-x)) * 0.5; }

Value log_add_exp(Value a, Value b) {
  const Value peak = max(a, b);
  return select(is(abs(peak), infinity), peak, peak + log1p(unary(Fn::exp, -abs(a - b))));
}

// In integers: a's significand times a power of two, modulo b's. The power is found by squaring.
Value float_remainder(Value a, Value b) {
  const Value x = ops::cast(a, DType::f64), y = ops::cast(b, DType::f64);
  const Parts top = parts_of(x), bottom = parts_of(y);
  const Value modulus = bottom.significand, gap = top.exponent - bottom.exponent;
  Value power = number(gap, 1);
  for (int bit = exponent_bits; bit-- > 0;)
    power = modular_product(power, power * (bits_of(gap, bit, 1) + 1), modulus);
  const Value rest = modular_product(floor_mod(top.significand, modulus), power, modulus);
  const Value unit = ops::bitcast(bottom.exponent * 0x1p52, DType::f64);
  const Value reduced = with_sign_of(x, ops::cast(rest, DType::f64) * 0x1p-52 * unit);
  const Value is_defined = both(less(abs(x), infinity), less(0, abs(y)));
  return ops::cast(select(is_defined, select(less(abs(x), abs(y)), x, reduced),
                          number(x, std::numeric_limits<double>::quiet_NaN())),
                   a.dtype());
}

Value float_modulo(Value a, Value b) {
  const Value rest = float_remainder(a, b), zero = number(a, 0);
  const Value opposed = ops::elementwise(Fn::bit_xor, {less(rest, 0), less(b, 0)});
  return select(equal(rest, zero), sign(b) * zero, select(opposed, rest + b, rest));
}

}  // namespace burnish::spell
