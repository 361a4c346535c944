#include "codegen/half_casts.h"

#include <cmath>

#include "codegen/numerics.h"

namespace burnish::numerics {
namespace {

constexpr int64_t sign_bit = 0x8000;

int infinity_bits(const Format& half) { return (2 * half.bias + 1) << half.fraction_bits; }

// What to add to the bits of a `narrow` float, in place in a `wide` one, to keep its value.
double rebias(const Format& narrow, const Format& wide) {
  return std::ldexp(wide.bias - narrow.bias, wide.fraction_bits);
}

}  // namespace

Expr from_half(const Expr& x) {
  const Expr bits = cast(DType::i32, bitcast(DType::u16, x));
  if (x.dtype() == DType::bf16) return bitcast(DType::f32, bits << 16);

  const Format half = format_of(x.dtype()), wide = format_of(DType::f32);
  const Expr size = bits & (sign_bit - 1);
  const Expr placed = size << (wide.fraction_bits - half.fraction_bits);
  const Expr subnormal =
      cast(DType::f32, size) * std::ldexp(1.0, 1 - half.bias - half.fraction_bits);
  const Expr other = select(less(size, infinity_bits(half)), placed + rebias(half, wide),
                            placed | bits_of(like(subnormal, infinity)));
  const Expr result = select(less(size, 1 << half.fraction_bits), bits_of(subnormal), other);
  return bitcast(DType::f32, result | ((bits & sign_bit) << 16));
}

Expr to_half(DType type, const Expr& x) {
  // Through a float that holds the integer exactly, so that it is rounded once.
  if (!is_float(x.dtype()))
    return to_half(type, cast(size_bytes(x.dtype()) > 2 ? DType::f64 : DType::f32, x));

  // The upper half of a float32, with the same range.
  if (type == DType::bf16 && x.dtype() == DType::f32) {
    const Expr bits = bits_of(x), nearest = bits + 0x7fff + ((bits >> 16) & 1);
    return bitcast(
        type, cast(DType::u16, select(equal(x, x), nearest, bits | like(bits, 0x400000)) >> 16));
  }

  const Format half = format_of(type), wide = format_of(x.dtype());
  const int dropped = wide.fraction_bits - half.fraction_bits;
  const Expr a = magnitude(x), bits = bits_of(a);
  // A fraction that rounds up carries into the exponent, and from the largest one to infinity.
  const Expr normal =
      (bits - rebias(half, wide) + (std::ldexp(0.5, dropped) - 1) + ((bits >> dropped) & 1)) >>
      dropped;
  // The last place of this number is that of a subnormal half, so adding it rounds.
  const Expr rounder = like(x, std::ldexp(1.0, 1 - half.bias + dropped));
  const Expr subnormal = bits_of(a + rounder) - bits_of(rounder);
  const Expr number = select(less(a, std::ldexp(1.0, 1 - half.bias)), subnormal,
                             at_most(normal, infinity_bits(half)));
  const Expr quiet_nan = like(bits, infinity_bits(half) | (1 << (half.fraction_bits - 1)));
  const Expr sign = (bits_of(x) >> (8 * size_bytes(x.dtype()) - 16)) & sign_bit;
  return bitcast(type, cast(DType::u16, select(equal(a, a), number, quiet_nan) | sign));
}

}  // namespace burnish::numerics
