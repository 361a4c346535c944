#include "support/elements.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace burnish {
namespace {

// A 16-bit float: a sign, an exponent and then `fraction_bits`.
struct ShortFloat {
  int fraction_bits;

  static constexpr int sign = 0x8000;
  int infinity() const { return (sign - 1) >> fraction_bits << fraction_bits; }
  int bias() const { return infinity() >> fraction_bits >> 1; }

  double decode(uint16_t bits) const {
    const int magnitude = bits & (sign - 1);
    if (magnitude > infinity()) return std::numeric_limits<double>::quiet_NaN();
    // Subnormals share the exponent of the smallest normal numbers.
    const int exponent = std::max(magnitude >> fraction_bits, 1);
    const int units = magnitude - ((exponent - 1) << fraction_bits);
    const double value = magnitude == infinity()
                             ? std::numeric_limits<double>::infinity()
                             : std::ldexp(units, exponent - bias() - fraction_bits);
    return (bits & sign) != 0 ? -value : value;
  }

  uint16_t encode(double value) const {
    if (std::isnan(value)) return infinity() | (1 << (fraction_bits - 1));
    const double magnitude = std::min(std::abs(value), std::ldexp(1.0, bias() + 1));
    const int exponent = std::max(std::ilogb(magnitude), 1 - bias()) + bias();
    const double units = std::nearbyint(std::ldexp(magnitude, fraction_bits + bias() - exponent));
    // A fraction that rounds up carries into the exponent, and from the largest one to infinity.
    return (std::signbit(value) ? sign : 0) |
           (((exponent - 1) << fraction_bits) + static_cast<int>(units));
  }
};

constexpr ShortFloat half{10};
constexpr ShortFloat brain{7};

// Calls `use` with the element as it is stored.
template <class Use>
auto with_element(const Tensor& tensor, int64_t index, Use use) {
  ensure(index >= 0 && index < tensor.size(), "an index lies within its tensor");
  switch (tensor.dtype()) {
    case DType::i8: return use(tensor.elements<int8_t>()[index]);
    case DType::i16: return use(tensor.elements<int16_t>()[index]);
    case DType::i32: return use(tensor.elements<int32_t>()[index]);
    case DType::i64: return use(tensor.elements<int64_t>()[index]);
    case DType::boolean:
    case DType::u8: return use(tensor.elements<uint8_t>()[index]);
    case DType::f16:
    case DType::bf16:
    case DType::u16: return use(tensor.elements<uint16_t>()[index]);
    case DType::u32: return use(tensor.elements<uint32_t>()[index]);
    case DType::u64: return use(tensor.elements<uint64_t>()[index]);
    case DType::f32: return use(tensor.elements<float>()[index]);
    case DType::f64: return use(tensor.elements<double>()[index]);
  }
  throw InternalError("a tensor has an unknown element type");
}

}  // namespace

double load_element(const Tensor& tensor, int64_t index) {
  const double stored =
      with_element(tensor, index, [](auto element) { return static_cast<double>(element); });
  if (tensor.dtype() == DType::f16) return half.decode(static_cast<uint16_t>(stored));
  if (tensor.dtype() == DType::bf16) return brain.decode(static_cast<uint16_t>(stored));
  return stored;
}

void store_element(const Tensor& tensor, int64_t index, double value) {
  if (tensor.dtype() == DType::f16) value = half.encode(value);
  if (tensor.dtype() == DType::bf16) value = brain.encode(value);
  if (!is_float(tensor.dtype())) value = std::floor(value);
  with_element(tensor, index, [&]<class T>(T& element) { element = static_cast<T>(value); });
}

}  // namespace burnish
