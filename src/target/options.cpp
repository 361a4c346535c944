#include "target/options.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace burnish {

bool is_listed(std::string_view words, std::string_view word) {
  return std::ranges::count(split(words, " "), word) > 0;
}

std::string unquoted(std::string value) {
  std::erase_if(value, [](char letter) { return letter == '\'' || letter == '"'; });
  return value;
}

int64_t parse_within(std::string_view name, const std::string& text, int64_t least, int64_t most) {
  const std::optional<int64_t> value = parse_integer(text);
  if (!value || *value < least || *value > most)
    throw UserError({.cause = fmt::format("{} is {}", name, quote(text)),
                     .cure = fmt::format("give a whole number from {} to {}", least, most)});
  return *value;
}

}  // namespace burnish
