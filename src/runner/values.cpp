#include "runner/values.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace burnish::cli {

int64_t whole_number(const std::string& text, int64_t least, int64_t most) {
  const std::optional<int64_t> value = parse_integer(text);
  if (!value || *value < least || *value > most)
    throw UserError({.cause = fmt::format("it is {}", quote(text)),
                     .cure = fmt::format("give a whole number from {} to {}", least, most)});
  return *value;
}

double duration(const std::string& text, bool may_be_zero) {
  constexpr double most = 1e7;  // Far from overflowing a clock.
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  const bool in_range = (may_be_zero ? value >= 0 : value > 0) && value <= most;
  if (text.empty() || *end != '\0' || !in_range)
    throw UserError({.cause = fmt::format("it is {}", quote(text)),
                     .cure = fmt::format("give a number {} 0, up to {}",
                                         may_be_zero ? "from" : "above", most)});
  return value;
}

int choice(const std::string& text, std::string_view choices) {
  const std::vector<std::string> words = split(choices, " ");
  const auto found = std::ranges::find(words, text);
  if (found != words.end()) return static_cast<int>(found - words.begin());
  throw UserError({.cause = fmt::format("{} is not a choice", quote(text)),
                   .cure = fmt::format("use {}", fmt::join(words, " or "))});
}

std::vector<std::string> command_words(const std::string& text) {
  std::vector<std::string> words;
  char open_quote = 0;
  bool is_between = true;
  for (const char letter : text) {
    if (open_quote == 0 && letter == ' ') {
      is_between = true;
      continue;
    }
    if (std::exchange(is_between, false)) words.emplace_back();
    if (open_quote != 0 ? letter == open_quote : letter == '"' || letter == '\'')
      open_quote = open_quote != 0 ? 0 : letter;
    else
      words.back() += letter;
  }
  if (words.empty() || open_quote != 0)
    throw UserError({.cause = fmt::format("it is {}", quote(text)),
                     .cure = "give a program and its arguments, and close every quote"});
  return words;
}

}  // namespace burnish::cli
