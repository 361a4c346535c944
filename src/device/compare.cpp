#include "device/compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "support/elements.h"
#include "support/error.h"

namespace burnish {
namespace {

// For float32, Winograd's F(4x4) errs by up to 2e-5, and one term lost from a sum of thousands by
// about 4e-3. The narrow types may round the other way, more than once.
double tolerance(DType type) {
  switch (type) {
    case DType::bf16: return 0x1p-5;
    case DType::f16: return 0x1p-8;
    case DType::f32: return 1e-4;
    default: return 1e-11;
  }
}

// What one operand of a later sum does, if it has tipped to the next bfloat16.
constexpr double tolerance_after_rounding = 1e-3;

// Values beyond this stand for infinity, in a mask or a halo, and set no scale for the others.
constexpr double largest_ordinary = 1e30;

template <class Bits, class Decode>
std::optional<std::string> compare(DType type, std::span<const std::byte> expected,
                                   std::span<const std::byte> actual, bool rounds, Decode decode) {
  const auto at = [](std::span<const std::byte> bytes, size_t place) {
    Bits bits;
    std::memcpy(&bits, bytes.data() + place * sizeof bits, sizeof bits);
    return bits;
  };
  Bits blank;
  std::memset(&blank, std::to_integer<int>(unwritten), sizeof blank);
  const size_t count = expected.size() / sizeof(Bits);

  double largest = 0;
  for (size_t place = 0; place < count; ++place) {
    const Bits bits = at(expected, place);
    const double size = std::abs(decode(bits));
    if (size > largest && size < largest_ordinary && bits != blank) largest = size;
  }

  const double share = std::max(tolerance(type), rounds ? tolerance_after_rounding : 0);
  size_t steps_left = rounds ? 1 + count / 100 : 0;
  const auto is_close = [&](double wanted, double got) {
    if (!std::isfinite(wanted)) return std::isnan(wanted) && std::isnan(got);
    return std::abs(got - wanted) <= share * std::max(largest, std::abs(wanted));
  };
  // Steps that are not whole numbers have been scaled again, and there are a few dozen at least.
  const auto is_step_apart = [&](double wanted, double got) {
    const bool are_whole = wanted == std::round(wanted) && got == std::round(got);
    return std::abs(got - wanted) <= (are_whole ? 1 : largest / 32);
  };
  for (size_t place = 0; place < count; ++place) {
    const Bits wanted = at(expected, place);
    const Bits got = at(actual, place);
    if (wanted == blank || got == wanted) continue;
    if (got != blank && is_float(type) && is_close(decode(wanted), decode(got))) continue;
    if (steps_left > 0 && is_step_apart(decode(wanted), decode(got))) {
      --steps_left;
      continue;
    }
    if (got == blank) return fmt::format("place {} was not written", place);
    return fmt::format("place {} holds {:.7g}, not {:.7g}", place, decode(got), decode(wanted));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_difference(DType type, std::span<const std::byte> expected,
                                           std::span<const std::byte> actual, bool rounds) {
  ensure(expected.size() == actual.size(), "outputs of one size are compared");
  if (type == DType::f32)
    return compare<uint32_t>(type, expected, actual, rounds,
                             [](uint32_t bits) -> double { return std::bit_cast<float>(bits); });

  const Tensor element(type, {});
  const auto decode = [&](auto bits) {
    std::memcpy(element.bytes().data(), &bits, sizeof bits);
    return load_element(element, 0);
  };
  switch (size_bytes(type)) {
    case 1: return compare<uint8_t>(type, expected, actual, rounds, decode);
    case 2: return compare<uint16_t>(type, expected, actual, rounds, decode);
    case 4: return compare<uint32_t>(type, expected, actual, rounds, decode);
    default: return compare<uint64_t>(type, expected, actual, rounds, decode);
  }
}

}  // namespace burnish
