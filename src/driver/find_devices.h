// The devices that `tune` measures on, and whether they can run its target.
#pragma once

#include <memory>

#include "device/devices.h"
#include "driver/tune.h"

namespace burnish {

// A cluster's, a pool's, or workers that this machine starts. Throws a UserError if none of them
// can run the target.
std::shared_ptr<Devices> find_devices(const TuneOptions& options, Deadline deadline);

// The options' target, with whatever it leaves open taken from `machine`.
Target target_on(const protocol::Machine& machine, const TuneOptions& options);

}  // namespace burnish
