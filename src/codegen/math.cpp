// Each function reduces its argument to a short interval, and evaluates a minimax polynomial there.
#include "codegen/math.h"

#include <fmt/core.h>

#include <limits>
#include <numbers>

#include "support/error.h"

namespace burnish {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double mantissa_bits = 23, exponent_bias = 127;
// ln 2 in two parts, the first of so few bits that its multiples are exact.
constexpr double ln2_high = 0.693359375, ln2_low = std::numbers::ln2 - ln2_high;

Expr real(double value) { return constant(DType::f32, value); }
Expr integer(double value) { return constant(DType::i32, value); }
Expr fma(const Expr& a, const Expr& b, const Expr& c) { return call(Fn::fma, {a, b, c}); }
Expr less(const Expr& a, const Expr& b) { return call(Fn::less, {a, b}); }
Expr equal(const Expr& a, const Expr& b) { return call(Fn::equal, {a, b}); }
Expr magnitude(const Expr& x) { return call(Fn::abs, {x}); }

Expr clamp(const Expr& x, double low, double high) {
  return call(Fn::min, {call(Fn::max, {x, real(low)}), real(high)});
}

// From the highest degree down.
Expr polynomial(const Expr& x, std::initializer_list<double> coefficients) {
  std::optional<Expr> sum;
  for (const double coefficient : coefficients)
    sum = sum ? fma(*sum, x, real(coefficient)) : real(coefficient);
  return *sum;
}

Expr with_sign_of(const Expr& sign, const Expr& positive) {
  const Expr bit =
      call(Fn::bit_and, {bitcast(DType::i32, sign), integer(std::numeric_limits<int32_t>::min())});
  return bitcast(DType::f32, call(Fn::bit_or, {bit, bitcast(DType::i32, positive)}));
}

Expr power_of_two(const Expr& exponent) {
  return bitcast(DType::f32,
                 call(Fn::shift_left, {exponent + integer(exponent_bias), integer(mantissa_bits)}));
}

// exp(x) = fraction * 2^exponent
struct Exponential {
  Expr fraction;
  Expr exponent;
};

Exponential split_exp(const Expr& x) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  const Expr rounder = real(0x1.8p23);
  const Expr shifted = fma(x, real(std::numbers::log2e), rounder), n = shifted - rounder;
  const Expr r = fma(n, real(-ln2_low), fma(n, real(-ln2_high), x));
  return {
      polynomial(r, {0.00138138971, 0.00836872271, 0.0416683976, 0.166665206, 0.499999934, 1, 1}),
      bitcast(DType::i32, shifted) - bitcast(DType::i32, rounder)};
}

// For an argument between -87 and 88, whose exponential is a normal number.
Expr normal_exp(const Expr& x) {
  const auto [fraction, exponent] = split_exp(x);
  return fraction * power_of_two(exponent);
}

// Scaling in two steps reaches infinity, and the subnormal numbers.
Expr exp(const Expr& x) {
  const auto [fraction, exponent] = split_exp(clamp(x, -104, 89));
  const Expr half = call(Fn::shift_right, {exponent, integer(1)});
  return fraction * power_of_two(half) * power_of_two(exponent - half);
}

Expr sigmoid(const Expr& x) {
  // Subnormal results would be slow here and in every kernel that reads them, so they become 0.
  const Expr result = real(1) / (real(1) + normal_exp(clamp(call(Fn::neg, {x}), -87, 87)));
  return select(less(x, real(-87)), real(0), result);
}

Expr tanh(const Expr& x) {
  const Expr a = magnitude(x);
  const Expr near_zero = a * polynomial(a * a, {-0.00628247101, 0.0210777568, -0.0538538576,
                                                0.133326017, -0.33333318, 1});
  const Expr beyond = real(1) - real(2) / (normal_exp(call(Fn::min, {a + a, real(20)})) + real(1));
  return with_sign_of(x, select(less(a, real(0.55)), near_zero, beyond));
}

Expr erf(const Expr& x) {
  const Expr a = call(Fn::min, {magnitude(x), real(4)});
  const Expr near_zero =
      a * polynomial(a * a, {7.88912292e-05, -0.000802084243, 0.00518953549, -0.0268544447,
                             0.112836002, -0.376126271, 1.12837917});
  const Expr log_of_rest = polynomial(a, {0.000154234624, -0.00263903396, 0.020630997, -0.100642887,
                                          -0.640915871, -1.12545937, -0.000733598554});
  return with_sign_of(x, select(less(a, real(1)), near_zero, real(1) - normal_exp(log_of_rest)));
}

// x = m * 2^e with m between sqrt(1/2) and sqrt(2), and log(m) = 2 atanh((m - 1) / (m + 1)).
Expr log(const Expr& x) {
  const Expr is_subnormal = less(x, real(std::numeric_limits<float>::min()));
  const Expr bits = bitcast(DType::i32, select(is_subnormal, x * real(0x1p23), x));
  const Expr exponent =
      call(Fn::shift_right,
           {bits - bitcast(DType::i32, real(std::numbers::sqrt2 / 2)), integer(mantissa_bits)});
  const Expr m =
      bitcast(DType::f32, bits - call(Fn::shift_left, {exponent, integer(mantissa_bits)}));
  const Expr e = cast(DType::f32, exponent) - select(is_subnormal, real(23), real(0));
  const Expr s = (m - real(1)) / (m + real(1));
  const Expr log_m = s * polynomial(s * s, {2.0 / 9, 2.0 / 7, 2.0 / 5, 2.0 / 3, 2});
  const Expr finite = fma(e, real(ln2_high), fma(e, real(ln2_low), log_m));
  return select(less(real(0), x), select(equal(x, real(infinity)), x, finite),
                select(equal(x, real(0)), real(-infinity), real(not_a_number)));
}

// The relative error grows with y log x, to about 1e-5 near overflow.
Expr pow(const Expr& x, const Expr& y) {
  const auto is_whole = [](const Expr& value) { return equal(call(Fn::floor, {value}), value); };
  const Expr a = magnitude(x);
  const Expr size = select(equal(y, real(0)) || equal(a, real(1)), real(1), exp(y * log(a)));
  const Expr is_odd = is_whole(y) && call(Fn::bit_not, {is_whole(y * real(0.5))});
  const Expr has_no_root =
      less(x, real(0)) && less(real(-infinity), x) && call(Fn::bit_not, {is_whole(y)});
  return select(has_no_root, real(not_a_number), select(is_odd, with_sign_of(x, size), size));
}

}  // namespace

std::optional<Expr> expand_transcendental(const Apply& apply) {
  if ((apply.fn < Fn::exp || apply.fn > Fn::erf) && apply.fn != Fn::pow) return std::nullopt;
  const Expr& x = apply.arguments[0];
  if (x.dtype() != DType::f32)
    throw UserError({.cause = fmt::format("{} of {} is not supported", to_string(apply.fn),
                                          to_string(x.dtype())),
                     .cure = "cast to float32 in the model"});
  switch (apply.fn) {
    case Fn::exp: return exp(x);
    case Fn::log: return log(x);
    case Fn::tanh: return tanh(x);
    case Fn::sigmoid: return sigmoid(x);
    case Fn::erf: return erf(x);
    default: return pow(x, apply.arguments[1]);
  }
}

}  // namespace burnish
