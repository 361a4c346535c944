// The 16-bit floats, as they lie in memory.
#pragma once

#include <cstdint>

namespace burnish {

// A sign, an exponent and then the fraction.
template <int FractionBits>
class Half {
 public:
  Half() = default;
  explicit Half(double value);  // Rounds to the nearest, and ties to even.
  explicit operator double() const;

 private:
  uint16_t bits_ = 0;
};

using Float16 = Half<10>;
using BFloat16 = Half<7>;

}  // namespace burnish
