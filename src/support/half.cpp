#include "support/half.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace burnish {
namespace {

constexpr int sign = 0x8000;

constexpr int infinity(int fraction_bits) { return (sign - 1) >> fraction_bits << fraction_bits; }
constexpr int bias(int fraction_bits) { return infinity(fraction_bits) >> fraction_bits >> 1; }

// Much quicker than std::ldexp, and a model has a great many weights.
double power_of_two(int64_t exponent) { return std::bit_cast<double>((exponent + 1023) << 52); }

}  // namespace

template <int FractionBits>
Half<FractionBits>::Half(double value) : bits_(std::signbit(value) ? sign : 0) {
  constexpr int offset = bias(FractionBits);
  if (std::isnan(value)) {
    bits_ |= infinity(FractionBits) | (1 << (FractionBits - 1));
    return;
  }
  const double magnitude = std::min(std::abs(value), power_of_two(offset + 1));
  const int exponent = std::max(std::ilogb(magnitude), 1 - offset);
  const double units = std::nearbyint(magnitude * power_of_two(FractionBits - exponent));
  // A fraction that rounds up carries into the exponent, and from the largest one to infinity.
  bits_ |= ((exponent + offset - 1) << FractionBits) + static_cast<int>(units);
}

template <int FractionBits>
Half<FractionBits>::operator double() const {
  const int magnitude = bits_ & (sign - 1);
  // Subnormals share the exponent of the smallest normal numbers.
  const int exponent = std::max(magnitude >> FractionBits, 1);
  const int units = magnitude - ((exponent - 1) << FractionBits);
  double value = units * power_of_two(exponent - bias(FractionBits) - FractionBits);
  if (magnitude == infinity(FractionBits)) value = std::numeric_limits<double>::infinity();
  if (magnitude > infinity(FractionBits)) value = std::numeric_limits<double>::quiet_NaN();
  return std::copysign(value, static_cast<int16_t>(bits_));
}

template class Half<10>;
template class Half<7>;

}  // namespace burnish
