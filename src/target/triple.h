#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/platform.h"

namespace burnish {

// Reads a triple in any of its usual spellings. Plain "arm" leaves it to `cpu` to say whether it is
// a Cortex-M. One that Burnish does not compile for is a UserError.
Platform parse_triple(const std::string& triple, std::string_view cpu);

// For `system` if Burnish has one, or else for the architecture's usual system.
std::string_view usual_triple(Arch arch, std::optional<System> system = std::nullopt);

}  // namespace burnish
