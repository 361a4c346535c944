// Flags that users bring from tvmc.
#pragma once

#include <string>
#include <vector>

namespace burnish::cli {

// Takes out those that change nothing here, with a notice each. Any other is a UsageError that says
// what to use instead.
std::vector<std::string> without_foreign_flags(const std::vector<std::string>& words);

}  // namespace burnish::cli
