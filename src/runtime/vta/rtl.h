// The RTL, run cycle by cycle against a model of DRAM.
#pragma once

#include "runtime/vta/driver.h"

namespace burnish::vta {

enum class DramTiming : uint8_t {
  steady,   // Always ready, and always as late as the configuration says.
  erratic,  // It refuses requests and holds back answers at random, as a board's would.
};

std::unique_ptr<Driver> open_rtl(const Config& config, DramTiming timing = DramTiming::steady);

}  // namespace burnish::vta
