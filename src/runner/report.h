// How commands print.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/abi.h"

namespace burnish::cli {

using Json = nlohmann::ordered_json;

// On one line.
void print_json(const Json& object);

Json step_json(const abi::Step& step);

// For a message, which may have several.
std::string printable_lines(std::string_view text);

using Row = std::vector<std::string>;

// Prints indented rows, made printable, in columns that `alignment` has a '<' or a '>' for.
void print_table(std::string_view alignment, const std::vector<Row>& rows);

}  // namespace burnish::cli
