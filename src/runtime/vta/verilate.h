// The RTL as a shared library. Its sources are inside Burnish, so an installed one needs only
// Verilator, with the make and the C++ compiler that it calls.
#pragma once

#include "runtime/vta/config.h"
#include "support/dynamic_library.h"

namespace burnish::vta {

// Built once for each configuration, and kept in burnish/vta under $XDG_CACHE_HOME or ~/.cache.
DynamicLibrary verilated_library(const Config& config);

}  // namespace burnish::vta
