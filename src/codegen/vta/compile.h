// From an offloaded function to VTA's instructions.
#pragma once

#include "codegen/offload.h"

namespace burnish::vta {

// One routine, whose code is an Executable.
OffloadedCode compile(const Function& function, const Vta& vta);

}  // namespace burnish::vta
