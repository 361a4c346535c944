// The options of a target string, without their dashes.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace burnish {

using TargetOptions = std::map<std::string, std::string>;

// Throws a UserError that gives the range.
int64_t parse_within(std::string_view name, const std::string& text, int64_t least, int64_t most);

}  // namespace burnish
