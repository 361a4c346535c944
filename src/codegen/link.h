#pragma once

#include <vector>

#include "support/file.h"

namespace burnish {

// Throws a UserError if there is none.
Path find_linker();

// The library may import nothing, so a call that LLVM slipped in fails here, not on the user's
// device.
void link_shared_library(const std::vector<Path>& objects, const Path& output);

}  // namespace burnish
