// What cpu.h needs of each system.
#pragma once

#include "support/cpu.h"

namespace burnish::native {

// Adds what no instruction tells a program: the caches, and on ARM everything.
void describe_cpu(HostCpu& cpu);

}  // namespace burnish::native
