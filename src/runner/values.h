// The values of flags. A bad one is a UserError, and the caller adds the flag's name.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace burnish::cli {

int64_t whole_number(const std::string& text, int64_t least = 1, int64_t most = 1'000'000'000);

// A length of time, above zero unless `may_be_zero`.
double duration(const std::string& text, bool may_be_zero = false);

// The position of `text` among the words of `choices`.
int choice(const std::string& text, std::string_view choices);

// The words of a command. Quotes of either kind keep spaces in one, and nothing else is special.
std::vector<std::string> command_words(const std::string& text);

}  // namespace burnish::cli
