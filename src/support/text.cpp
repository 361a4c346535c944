#include "support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <numeric>
#include <utility>

#include "support/error.h"

namespace burnish {
namespace {

bool is_continuation(char byte) { return (byte & 0xc0) == 0x80; }

// The length of the character that starts `text`, or zero unless it is well formed and harmless.
size_t harmless_prefix(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0xff >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!is_continuation(byte)) return 0;
    code = (code << 6) | (byte & 0x3f);
  }
  // Below these lie the overlong forms, and for two bytes the second set of control characters.
  constexpr std::array<uint32_t, 5> smallest{0, 0, 0xa0, 0x800, 0x10000};
  const auto within = [&](uint32_t low, uint32_t high) { return code >= low && code <= high; };
  const bool reorders =
      code == 0x061c || within(0x200e, 0x200f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
  return within(smallest[length], 0x10ffff) && !within(0xd800, 0xdfff) && !reorders ? length : 0;
}

// Levenshtein's, ignoring case.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto lower = [](char letter) { return std::tolower(static_cast<uint8_t>(letter)); };
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replace = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = harmless_prefix(text);
    if (length == 0)
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    else
      result += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

std::string quote(std::string_view text) {
  size_t length = 200;
  if (text.size() <= length) return "'" + printable(text) + "'";
  while (length > 0 && is_continuation(text[length])) --length;
  return "'" + printable(text.substr(0, length)) + "...'";
}

std::string quote_all(std::span<const std::string> names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    if (i > 0) text += i + 1 < names.size() ? ", " : " and ";
    text += quote(names[i]);
  }
  return text;
}

std::string nearest(std::string_view name, std::span<const std::string> candidates) {
  ensure(!candidates.empty(), "there is a name to suggest");
  return *std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return edit_distance(name, candidate); });
}

std::string format_shape(std::span<const int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ","));
}

std::string format_bytes(int64_t bytes) {
  if (bytes < 1024) return count_of(bytes, "byte");
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  double amount = static_cast<double>(bytes) / 1024;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) amount /= 1024;
  return fmt::format("{:.1f} {}", amount, units[unit]);
}

std::string count_of(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace burnish
