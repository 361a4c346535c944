// The three formats of shared library, read just far enough to know that one is safe to load.
#pragma once

#include <string_view>

#include "support/error.h"
#include "support/platform.h"

namespace burnish {

// Whether a file that starts with these bytes claims to be machine code.
bool looks_like_library(std::string_view contents);

// Throws a UserError unless the file is a whole library for this machine, which imports nothing and
// runs nothing when it is loaded. The system's loader trusts its file: it maps what lies beyond the
// end, and dies on touching it.
void require_loadable(std::string_view contents);

void require_this_platform(Platform library);
UserError foreign_library();

}  // namespace burnish
