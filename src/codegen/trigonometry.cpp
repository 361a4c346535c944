// A sine or a cosine is first folded to an angle within a quarter turn of zero that has the same
// sine. That is done in float64, and for large arguments in integers, behind a guard, so that
// everyday arguments do not pay for it.
#include "codegen/trigonometry.h"

#include <array>
#include <numbers>

#include "codegen/numerics.h"

namespace burnish::numerics {
namespace {

using std::numbers::pi;

// Below `largest_small`, the multiples of the first two parts are exact.
constexpr std::array pi_parts{0x1.921fb544p+1, 0x1.0b4611ap-33, 0x1.898cc51701b84p-63};
constexpr double largest_small = 0x1p20;

// 1 / 2 pi in binary, from 64 places before the point.
constexpr std::array<uint64_t, 20> turns_per_radian{
    0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410,
    0x7f9458eaf7aef158, 0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf,
    0xba208d7d4baed121, 0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e,
    0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b,
    0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea};

// sin(a + turns * 2 pi) = (-1)^n sin(a - (n - 2 turns) pi)
Expr fold_small(const Expr& a, double turns) {
  const Expr rounder = like(a, 0x1.8p52);
  const Expr shifted = fma(a, 1 / pi, like(a, 2 * turns)) + rounder;
  const Expr multiple = shifted - rounder - 2 * turns;
  Expr angle = a;
  for (const double part : pi_parts) angle = fma(multiple, -part, angle);
  return times_sign_of(bitcast(DType::f64, bits_of(shifted) << 63), angle);
}

// The upper half of the 128-bit product.
Expr multiply_high(const Expr& a, const Expr& b) {
  constexpr int64_t low = 0xffffffff;
  const Expr first = (a >> 32) * (b & low) + (((a & low) * (b & low)) >> 32);
  const Expr second = (a & low) * (b >> 32) + (first & low);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

// Payne and Hanek's method. With a = m * 2^e for a whole m, the first e places of 1 / 2 pi make
// only whole turns, so the next 192 give the fraction of a turn to 128 bits.
Expr fold_large(const Expr& a, double turns, DType original) {
  const Expr bits = bitcast(DType::u64, a);
  const Expr m = (bits & ((int64_t{1} << 52) - 1)) + 0x1p52, place = (bits >> 52) - (1075 - 64);
  const Expr first_word = place >> 6, shift = place & 63;
  const auto word = [&](int offset) {
    const auto entry = [&](int i) {
      return constant(DType::u64,
                      Scalar{.integer = static_cast<int64_t>(turns_per_radian.at(i + offset))});
    };
    Expr found = entry(0);
    for (int i = 1; i <= (format_of(original).bias - 52 + 64) / 64; ++i)
      found = select(equal(first_word, i), entry(i), found);
    return found;
  };
  const std::array words{word(0), word(1), word(2), word(3)};
  const auto window = [&](int i) { return (words[i] << shift) | (words[i + 1] >> (64 - shift)); };

  const Expr middle = window(1), carried = multiply_high(m, window(2)), low = m * middle + carried;
  const Expr high = m * window(0) + multiply_high(m, middle) +
                    cast(DType::u64, less(low, carried)) + turns * 0x1p64;
  const Expr within_quarter = cast(DType::i64, high << 1) >> 1;
  const Expr angle =
      fma(cast(DType::f64, low), 0x1p-64, cast(DType::f64, within_quarter)) * (pi * 0x1p-63);
  return select(less(a, infinity), times_sign_of(bitcast(DType::f64, high + 0x1p62), angle),
                like(a, not_a_number));
}

// sin(|x| + turns * 2 pi)
Expr shifted_sine(const Expr& x, double turns) {
  const Expr a = cast(DType::f64, magnitude(x));
  const Expr angle =
      guard(less(a, largest_small), fold_small(a, turns), fold_large(a, turns, x.dtype()));
  const Expr r = cast(x.dtype(), angle), rest = cast(x.dtype(), pi / 2 - magnitude(angle));
  const int terms = is_double(x) ? 9 : 5;
  const Expr sine = r * series(-(r * r), terms, [](int n) { return inverse_factorial(2 * n + 1); });
  const Expr cosine = series(-(rest * rest), terms, [](int n) { return inverse_factorial(2 * n); });
  return select(less(pi / 4, magnitude(r)), times_sign_of(r, cosine), sine);
}

}  // namespace

Expr sin(const Expr& x) { return times_sign_of(x, shifted_sine(x, 0)); }
Expr cos(const Expr& x) { return shifted_sine(x, 0.25); }

// atan a = pi/4 + atan((a - 1) / (a + 1)) = pi/2 + atan(-1 / a)
Expr atan(const Expr& x) {
  const Expr a = magnitude(x), is_low = less(a, std::numbers::sqrt2 - 1),
             is_high = less(std::numbers::sqrt2 + 1, a);
  const auto by_range = [&](const Expr& low, const Expr& middle, const Expr& high) {
    return select(is_low, low, select(is_high, high, middle));
  };
  const Expr t = by_range(a, a - 1, like(x, -1)) / by_range(like(x, 1), a + 1, a);
  const Expr slope =
      series(-(t * t), is_double(x) ? 20 : 9, [](int n) { return 1.0 / (2 * n + 1); });
  return times_sign_of(
      x, call(Fn::fma, {t, slope, by_range(like(x, 0), like(x, pi / 4), like(x, pi / 2))}));
}

}  // namespace burnish::numerics
