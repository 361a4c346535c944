// Text for people, and from them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace burnish {

// Makes text from a user's file safe for a terminal: control characters, marks that reorder text
// and bytes that are not UTF-8 become escapes such as \x1b. Letters of any language stay.
std::string printable(std::string_view text);

// 'text', printable, and cut short if it is very long.
std::string quote(std::string_view text);

// "'a', 'b' and 'c'".
std::string quote_all(std::span<const std::string> names);

// The candidate that takes the fewest edits to reach. There must be at least one.
std::string nearest(std::string_view name, std::span<const std::string> candidates);

// "[1,3,224,224]", as --input-shapes spells it.
std::string format_shape(std::span<const int64_t> shape);

// "97.5 MiB".
std::string format_bytes(int64_t bytes);

// "1 kernel", "2 kernels".
std::string count_of(int64_t count, std::string_view noun);

// The pieces between any of `separators`, without the empty ones.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// Empty unless all of `text` is a decimal integer that fits.
std::optional<int64_t> parse_integer(std::string_view text);

}  // namespace burnish
