// The words that the maths functions are written in.
#pragma once

#include <functional>
#include <limits>

#include "ir/expr.h"

namespace burnish::numerics {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

// How a float lies in its bits: a sign, an exponent and then the fraction.
struct Format {
  int fraction_bits;
  int bias;
  DType integer;  // Signed, and as wide.
};

Format format_of(DType type);

// A plain number takes the type of the expression beside it.
inline Expr like(const Expr& x, double value) { return constant(x.dtype(), value); }
inline Expr operator+(const Expr& a, double b) { return a + like(a, b); }
inline Expr operator-(const Expr& a, double b) { return a - like(a, b); }
inline Expr operator-(double a, const Expr& b) { return like(b, a) - b; }
inline Expr operator*(const Expr& a, double b) { return a * like(a, b); }
inline Expr operator/(double a, const Expr& b) { return like(b, a) / b; }
inline Expr less(const Expr& a, const Expr& b) { return call(Fn::less, {a, b}); }
inline Expr less(const Expr& a, double b) { return less(a, like(a, b)); }
inline Expr less(double a, const Expr& b) { return less(like(b, a), b); }
inline Expr equal(const Expr& a, const Expr& b) { return call(Fn::equal, {a, b}); }
inline Expr equal(const Expr& a, double b) { return equal(a, like(a, b)); }
inline Expr at_most(const Expr& x, double high) { return call(Fn::min, {x, like(x, high)}); }
inline Expr at_least(const Expr& x, double low) { return call(Fn::max, {x, like(x, low)}); }
inline Expr fma(const Expr& a, double b, const Expr& c) {
  return call(Fn::fma, {a, like(a, b), c});
}

inline Expr operator-(const Expr& x) { return call(Fn::neg, {x}); }
inline Expr operator!(const Expr& x) { return call(Fn::bit_not, {x}); }
inline Expr operator|(const Expr& a, const Expr& b) { return call(Fn::bit_or, {a, b}); }
inline Expr operator^(const Expr& a, const Expr& b) { return call(Fn::bit_xor, {a, b}); }
inline Expr operator&(const Expr& x, int64_t mask) {
  return call(Fn::bit_and, {x, constant(x.dtype(), Scalar{.integer = mask})});
}
inline Expr operator<<(const Expr& x, const Expr& by) { return call(Fn::shift_left, {x, by}); }
inline Expr operator>>(const Expr& x, const Expr& by) { return call(Fn::shift_right, {x, by}); }
inline Expr operator<<(const Expr& x, int by) { return x << like(x, by); }
inline Expr operator>>(const Expr& x, int by) { return x >> like(x, by); }

inline Expr magnitude(const Expr& x) { return call(Fn::abs, {x}); }
inline Expr bits_of(const Expr& x) { return bitcast(format_of(x.dtype()).integer, x); }
inline bool is_double(const Expr& x) { return x.dtype() == DType::f64; }

// `x`, negated where the sign bit of `sign` is set.
Expr times_sign_of(const Expr& sign, const Expr& x);

// From the highest degree down.
Expr polynomial(const Expr& x, std::initializer_list<double> coefficients);
// The sum of coefficient(n) * x^n over the first `terms` degrees.
Expr series(const Expr& x, int terms, const std::function<double(int)>& coefficient);
double inverse_factorial(int n);

}  // namespace burnish::numerics
