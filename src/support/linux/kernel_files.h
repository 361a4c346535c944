// The small files under /proc and /sys, which have no size until they are read.
#pragma once

#include <string>

#include "support/path.h"

namespace burnish {

// Without its last newline. Empty where the system has no such file.
std::string read_kernel_file(const Path& path);

}  // namespace burnish
