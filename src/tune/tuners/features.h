// What the cost model sees of a schedule's loops.
#pragma once

#include <vector>

#include "schedule/schedule.h"

namespace burnish {

// Instructions and cache traffic for each unit of the kernel's work, the shape of the hottest loop,
// and the division among threads. None depends on the family, so kernels can learn from each other.
std::vector<float> loop_features(const Kernel& kernel, const Schedule& schedule,
                                 const Target& target);

}  // namespace burnish
