// The last bytes say where the map's values start, and how wide each is. Before them lie the
// distance back to the list of keys, the width of that list's entries, and the count. After them
// lies a byte for the type of each.
#include "frontend/tflite/flexbuffer.h"

#include <bit>

#include "frontend/common/errors.h"
#include "frontend/tflite/flatbuffer.h"

namespace burnish::tflite {
namespace {

// The upper six bits of a type's byte. The lower two are the logarithm of a width.
enum class FlexType : uint8_t { integer = 1, natural = 2, real = 3, map = 9, boolean = 26 };

UserError damaged_options() { return damaged_model("its options are damaged"); }

uint64_t read_bits(const FlatBuffer& buffer, int64_t position, int64_t width) {
  if (width < 1 || width > 8) throw damaged_options();
  uint64_t bits = 0;
  std::memcpy(&bits, buffer.at(position, width).data(), width);
  return bits;
}

int64_t read_size(const FlatBuffer& buffer, int64_t position, int64_t width) {
  return static_cast<uint32_t>(read_bits(buffer, position, width));
}

std::optional<double> to_number(FlexType type, uint64_t bits, int64_t width) {
  const int64_t unused = 64 - 8 * width;
  if (type == FlexType::integer) return static_cast<int64_t>(bits << unused) >> unused;
  if (type == FlexType::natural || type == FlexType::boolean) return bits;
  if (type != FlexType::real) return std::nullopt;
  return width == 8 ? std::bit_cast<double>(bits)
                    : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

}  // namespace

std::map<std::string, double> read_numbers(std::string_view bytes) {
  FlatBuffer buffer(bytes);
  const auto follow = [&](int64_t position, int64_t width) {
    return position - read_size(buffer, position, width);
  };
  const auto type_at = [&](int64_t position) {
    return static_cast<FlexType>(buffer.read<uint8_t>(position) >> 2);
  };
  const int64_t end = std::ssize(bytes), root_width = buffer.read<uint8_t>(end - 1);
  if (type_at(end - 2) != FlexType::map) throw damaged_options();
  const int64_t values = follow(end - 2 - root_width, root_width),
                width = 1 << (buffer.read<uint8_t>(end - 2) & 3);
  const int64_t keys = follow(values - 3 * width, width),
                key_width = read_size(buffer, values - 2 * width, width);
  const int64_t count = read_size(buffer, values - width, width);

  std::map<std::string, double> numbers;
  for (int64_t i = 0; i < count; ++i) {
    const int64_t start = follow(keys + i * key_width, key_width);
    const std::string_view rest = buffer.at(start, end - start);
    const std::string_view key = buffer.take(start, std::ssize(rest.substr(0, rest.find('\0'))));
    if (const auto number = to_number(type_at(values + count * width + i),
                                      read_bits(buffer, values + i * width, width), width))
      numbers.emplace(key, *number);
  }
  return numbers;
}

}  // namespace burnish::tflite
