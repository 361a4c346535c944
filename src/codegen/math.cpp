// Each function reduces its argument to a short interval, and evaluates a polynomial there: for
// float32 mostly a minimax one, which is shorter, and for float64 mostly Taylor's.
#include "codegen/math.h"

#include <cmath>
#include <numbers>

#include "codegen/half_casts.h"
#include "codegen/numerics.h"
#include "codegen/trigonometry.h"

namespace burnish::numerics {
namespace {

// An unrounded sum, for more precision than one float has.
struct Pair {
  Expr high;
  Expr low;
};

// Exact, if `a` is zero or the larger.
Pair add_exactly(const Expr& a, const Expr& b) {
  const Expr sum = a + b;
  return {sum, (a - sum) + b};
}

// Of a float64. The product of two high parts is exact.
Pair split(const Expr& x) {
  const Expr high = bitcast(DType::f64, bits_of(x) & -(int64_t{1} << 27));
  return {high, x - high};
}

// The first part has so few bits that its multiples are exact.
std::pair<double, double> ln2_for(const Expr& x) {
  if (is_double(x)) return {0x1.62e42feep-1, 0x1.a39ef35793c76p-33};
  return {0.693359375, std::numbers::ln2 - 0.693359375};
}

// Within this distance of zero, an exponential is a normal number.
double normal_range(const Expr& x) { return is_double(x) ? 708 : 87; }

Expr clamp(const Expr& x, double limit) { return at_most(at_least(x, -limit), limit); }

Expr power_of_two(DType type, const Expr& exponent) {
  const Format format = format_of(type);
  return bitcast(type, (exponent + format.bias) << format.fraction_bits);
}

// fraction * 2^exponent
struct Scaled {
  Expr fraction;
  Expr exponent;
};

// exp(x + tail). Only a float64 has a tail, which is tiny.
Scaled split_exp(const Expr& x, const std::optional<Expr>& tail = std::nullopt) {
  // Adding this rounds to a whole number, and leaves it in the low bits.
  const Expr rounder = like(x, std::ldexp(1.5, format_of(x.dtype()).fraction_bits));
  const Expr shifted = fma(x, std::numbers::log2e, rounder), n = shifted - rounder;
  const Expr exponent = bits_of(shifted) - bits_of(rounder);
  const auto [ln2_high, ln2_low] = ln2_for(x);
  const Expr r_high = fma(n, -ln2_high, x);
  if (!is_double(x))
    return {polynomial(fma(n, -ln2_low, r_high), {0.00138138971, 0.00836872271, 0.0416683976,
                                                  0.166665206, 0.499999934, 1, 1}),
            exponent};
  // The large terms are added last and once, so that a result that fits, such as 3^2, is exact.
  const Expr r_low = fma(n, -ln2_low, tail.value_or(like(x, 0))), r = r_high + r_low;
  const Expr curve = r * r * series(r, 12, [](int k) { return inverse_factorial(k + 2); });
  const Pair line = add_exactly(like(x, 1), r_high);
  return {line.high + (line.low + r_low + curve), exponent};
}

// For an argument in the normal range.
Expr normal_exp(const Expr& x) {
  const auto [fraction, exponent] = split_exp(x);
  return fraction * power_of_two(x.dtype(), exponent);
}

// Scaling in two steps reaches infinity, and the subnormal numbers.
Expr exp(const Expr& x, const std::optional<Expr>& tail = std::nullopt) {
  // An attention mask sends many arguments far below the range, where underflowing would be slow.
  const double limit = 1.25 * normal_range(x);
  const Expr vanishes = less(x, -limit), zero = like(x, 0);
  const auto [fraction, exponent] = split_exp(select(vanishes, zero, at_most(x, limit)), tail);
  const Expr half = exponent >> 1;
  return select(
      vanishes, zero,
      fraction * power_of_two(x.dtype(), half) * power_of_two(x.dtype(), exponent - half));
}

Expr sigmoid(const Expr& x) {
  // Subnormal results would be slow here and in every kernel that reads them, so they become 0.
  const auto [fraction, exponent] = split_exp(-clamp(x, normal_range(x)));
  const Expr result = 1 / call(Fn::fma, {fraction, power_of_two(x.dtype(), exponent), like(x, 1)});
  return select(less(x, -normal_range(x)), like(x, 0), result);
}

Expr tanh(const Expr& x) {
  const Expr a = magnitude(x), square = a * a;
  const Expr slope = is_double(x)
                         ? series(square, 8, [](int n) { return inverse_factorial(2 * n + 1); }) /
                               series(square, 9, [](int n) { return inverse_factorial(2 * n); })
                         : polynomial(square, {-0.00628247101, 0.0210777568, -0.0538538576,
                                               0.133326017, -0.33333318, 1});
  const Expr beyond = 1 - 2 / (normal_exp(at_most(a + a, 40)) + 1);
  return times_sign_of(x, select(less(a, 0.55), a * slope, beyond));
}

Expr erf_of_float(const Expr& x) {
  const Expr a = at_most(magnitude(x), 4);
  const Expr near_zero =
      a * polynomial(a * a, {7.88912292e-05, -0.000802084243, 0.00518953549, -0.0268544447,
                             0.112836002, -0.376126271, 1.12837917});
  // The rest is small, so the errors that its squarings gather are too.
  Expr inverse_of_rest = polynomial(a, {0.000547885546, -0.00405207416, 0.0179985687, -0.0337006263,
                                        0.0748000592, 0.0484226085, 0.159717426, 0.996378243});
  for (int i = 0; i < 3; ++i) inverse_of_rest = inverse_of_rest * inverse_of_rest;
  return times_sign_of(x, select(less(a, 1), near_zero, 1 - 1 / inverse_of_rest));
}

Expr erf_of_double(const Expr& x) {
  const Expr a = at_most(magnitude(x), 6);
  const Expr near_zero = a * series(a * a, 19, [](int n) {
                           return (n % 2 == 0 ? 2 : -2) * std::numbers::inv_sqrtpi *
                                  inverse_factorial(n) / (2 * n + 1);
                         });
  // A Chebyshev fit of (1 - erf a) exp(a^2), from 1 to 6.
  const Expr scaled_rest = polynomial(
      (a - 3) / (a + 3),
      {1.2801900862962662e-06, 2.023603179641757e-06, -8.008021319412685e-06,
       -1.284889451252353e-05, 6.406182073530546e-05, 4.525472635483354e-05, -0.0005970623517093284,
       0.0007077464443901538, 0.004269136347508256, -0.024392499318273194, 0.07166583719774874,
       -0.15011593650078744, 0.24560380171233195, -0.32623356004303716, 0.17900115118138996});
  return times_sign_of(x, select(less(a, 1), near_zero, 1 - scaled_rest * normal_exp(-(a * a))));
}

// A positive x, with a fraction between sqrt(1/2) and sqrt(2) and an exponent that is a float.
Scaled split_near_one(const Expr& x) {
  const Format format = format_of(x.dtype());
  const int width = format.fraction_bits;
  const Expr is_subnormal = less(x, std::ldexp(1.0, 1 - format.bias));
  const Expr bits = bits_of(select(is_subnormal, x * std::ldexp(1.0, width), x));
  const Expr exponent = (bits - bits_of(like(x, std::numbers::sqrt2 / 2))) >> width;
  return {bitcast(x.dtype(), bits - (exponent << width)),
          cast(x.dtype(), cast(DType::i32, exponent)) -
              select(is_subnormal, like(x, width), like(x, 0))};
}

// log m = 2 atanh s, where s = (m - 1) / (m + 1). This is its series without the first term, 2s.
Expr log_tail(const Expr& s) {
  const Expr square = s * s;
  return s * square *
         series(square, is_double(s) ? 11 : 4, [](int n) { return 2.0 / (2 * n + 3); });
}

Expr log(const Expr& x) {
  const auto [m, e] = split_near_one(x);
  const auto [ln2_high, ln2_low] = ln2_for(x);
  const Expr s = (m - 1) / (m + 1);
  const Expr finite = fma(e, ln2_high, fma(e, ln2_low, fma(s, 2, log_tail(s))));
  return select(less(0, x), select(equal(x, infinity), x, finite),
                select(equal(x, 0), like(x, -infinity), like(x, not_a_number)));
}

// Of a positive, finite float64.
Pair precise_log(const Expr& x) {
  const auto [m, e] = split_near_one(x);
  const auto [ln2_high, ln2_low] = ln2_for(x);
  const Expr s = (m - 1) / (m + 1), s_high = split(s).high, divisor = split(m + 1).high;
  const Expr s_low = (m - 1 - s_high * divisor - s_high * (m - (divisor - 1))) / (m + 1);
  const Pair head = add_exactly(e * ln2_high, s_high + s_high);
  return add_exactly(head.high, head.low + fma(e, ln2_low, fma(s_low, 2, log_tail(s))));
}

// exp(y log a). Rounding the product would cost as many bits as it has before the point.
Expr power_of_positive(const Expr& a, const Expr& y) {
  if (!is_double(a)) return cast(a.dtype(), exp(cast(DType::f64, y) * log(cast(DType::f64, a))));
  const Pair logarithm = precise_log(a), l = split(logarithm.high), p = split(y);
  const Pair product = add_exactly(p.high * l.high, p.low * l.high + y * (l.low + logarithm.low));
  const Expr rough = y * log(a), is_finite = less(magnitude(rough), 1000);
  return exp(select(is_finite, product.high, rough), select(is_finite, product.low, like(a, 0)));
}

Expr pow(const Expr& x, const Expr& y) {
  const auto is_whole = [](const Expr& value) { return equal(call(Fn::floor, {value}), value); };
  const Expr a = magnitude(x);
  const Expr size = select(equal(y, 0) || equal(a, 1), like(x, 1), power_of_positive(a, y));
  const Expr is_odd = is_whole(y) && !is_whole(y * 0.5);
  const Expr has_no_root = less(x, 0) && less(-infinity, x) && !is_whole(y);
  return select(has_no_root, like(x, not_a_number), select(is_odd, times_sign_of(x, size), size));
}

// By squaring. The bits of a constant exponent fold, and leave only the products that it needs.
Expr integer_pow(const Expr& x, const Expr& y) {
  const Expr one = like(x, 1);
  Expr square = select(less(y, 0), one / x, x), result = one;
  for (int bit = 0; bit < 8 * size_bytes(y.dtype()); ++bit, square = square * square)
    result = select(equal((y >> bit) & 1, 1), result * square, result);
  return result;
}

Expr transcendental(Fn fn, const Expr& x, const Expr& y) {
  switch (fn) {
    case Fn::exp: return exp(x);
    case Fn::log: return log(x);
    case Fn::tanh: return tanh(x);
    case Fn::sigmoid: return sigmoid(x);
    case Fn::erf: return is_double(x) ? erf_of_double(x) : erf_of_float(x);
    case Fn::sin: return sin(x);
    case Fn::cos: return cos(x);
    case Fn::atan: return atan(x);
    default: return is_float(x.dtype()) ? pow(x, y) : integer_pow(x, y);
  }
}

}  // namespace
}  // namespace burnish::numerics

namespace burnish {

std::optional<Expr> expand(const Apply& apply, DType type) {
  const Expr& x = apply.arguments[0];
  if (is_transcendental(apply.fn))
    return numerics::transcendental(apply.fn, x, apply.arguments.back());
  if (apply.fn == Fn::mul_fraction) {
    const Expr product = cast(DType::i64, x) * cast(DType::i64, apply.arguments[1]);
    return cast(type, call(Fn::shift_right,
                           {product + constant(DType::i64, 0x1p30), constant(DType::i64, 31.0)}));
  }
  if (apply.fn != Fn::cast) return std::nullopt;
  if (is_half(x.dtype())) return cast(type, numerics::from_half(x));
  if (is_half(type)) return numerics::to_half(type, x);
  return std::nullopt;
}

}  // namespace burnish
