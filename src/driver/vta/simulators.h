#pragma once

#include "device/devices.h"
#include "target/target.h"
#include "tune/settings.h"

namespace burnish::vta {

// So many workers on this machine, each started as link_to_worker() takes `command`.
std::shared_ptr<Devices> start_simulators(const Vta& vta, const std::vector<std::string>& command,
                                          int count, Deadline deadline);

// Says what the times will be, and allows for a worker that must build the RTL first.
void prepare_measuring(const Vta& vta, Measuring& measuring);

}  // namespace burnish::vta
