// The fast simulator.
#pragma once

#include "runtime/vta/driver.h"

namespace burnish::vta {

std::unique_ptr<Driver> open_simulator(const Config& config);

}  // namespace burnish::vta
