// The RTL, run cycle by cycle against a model of DRAM.
#pragma once

#include "runtime/vta/driver.h"

namespace burnish::vta {

std::unique_ptr<Driver> open_rtl(const Config& config);

}  // namespace burnish::vta
