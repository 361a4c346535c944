// vta_config.json. This is not in libburnish, which has no JSON.
#pragma once

#include <string_view>

#include "runtime/vta/config.h"
#include "support/path.h"

namespace burnish::vta {

// A valid configuration, or a UserError. A key that is left out keeps its default.
Config parse_config(std::string_view json);
Config read_config(const Path& path);

}  // namespace burnish::vta
