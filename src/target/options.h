// The options of a target string, without their dashes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace burnish {

using TargetOptions = std::map<std::string, std::string>;

// Those that describe a CPU, separated by spaces.
inline constexpr std::string_view cpu_options =
    "mcpu mattr mtriple num-cores l1-bytes l2-bytes l3-bytes";

// Whether `word` is one of `words`, which spaces separate.
bool is_listed(std::string_view words, std::string_view word);

// An option's value, without the quotation marks that no shell has taken away.
std::string unquoted(std::string value);

// Throws a UserError that gives the range.
int64_t parse_within(std::string_view name, const std::string& text, int64_t least, int64_t most);

}  // namespace burnish
