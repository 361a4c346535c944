// Every command, flag and help text.
#pragma once

#include <string>
#include <vector>

namespace burnish::cli {

// Does what the words after the program's name say. Throws a UsageError if they make no sense.
void execute(const std::vector<std::string>& words);

}  // namespace burnish::cli
