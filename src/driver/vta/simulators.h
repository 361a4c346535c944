#pragma once

#include "device/devices.h"
#include "target/target.h"

namespace burnish::vta {

// So many workers on this machine, each started as link_to_worker() takes `command`.
std::shared_ptr<Devices> start_simulators(const Vta& vta, const std::vector<std::string>& command,
                                          int count, Deadline deadline);

// What a trial may take beyond its timeout, as a worker builds the RTL at its first use.
double startup_seconds(const Vta& vta);

}  // namespace burnish::vta
