// The functions that expressions apply, and the one definition of what each returns.
//
// Integers wrap. Integer division rounds toward zero, and dividing by zero gives zero. A shift by
// the type's width or more gives zero. Casting a float to an integer saturates, and takes NaN to
// zero. `min` and `max` return NaN if either argument is NaN, and `round` takes ties to the even
// side. An integer to a negative power is the reciprocal, rounded toward zero. float16 and bfloat16
// are only moved and cast: passes/widen_halves.h takes them out of all arithmetic.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "support/dtype.h"

namespace burnish {

// clang-format off
enum class Fn : uint8_t {
  neg, abs, sqrt, floor, ceil, round,
  exp, log, tanh, sigmoid, erf, sin, cos, atan,
  bit_not,  // The bit functions are also the logic of booleans.
  cast, bitcast,
  add, sub, mul, div,
  rem,  // Of integers, with the sign of the dividend.
  pow, min, max, less, less_equal, equal, bit_and, bit_or, bit_xor, shift_left, shift_right,
  mul_fraction,  // a * b / 2^31, with ties rounded up. For integers of up to 32 bits.
  fma,     // a * b + c, rounded once or twice.
  select,  // a ? b : c, where both may be computed.
  guard,   // a ? b : c, where the other is not computed, so it may read outside its buffer.
};
// clang-format on

std::string_view to_string(Fn fn);
int arity(Fn fn);

// Whether `fn` of floats is a long series of steps, where the others are an instruction or two.
bool is_transcendental(Fn fn);

// The type that `fn` returns, other than a cast. Throws a UserError if it cannot take these.
DType result_type(Fn fn, std::span<const DType> arguments);

// The last place of this float32 is 1. Adding it rounds, and leaves the integer in the low bits.
inline constexpr double float32_rounder = 0x1.8p23;

// A value of any type. Which member holds it follows from the type.
union Scalar {
  int64_t integer;
  double real;
};

Scalar to_scalar(DType type, double value);

// results[i] = fn(arguments[0][i], ...). `argument_type` is the last argument's.
void compute(Fn fn, DType type, DType argument_type, std::span<const Scalar* const> arguments,
             std::span<Scalar> results);

}  // namespace burnish
