// The limits of a Linux container.
#pragma once

#include <optional>

#include "support/path.h"

namespace burnish {

// The whole cores, and at least one, that the tightest CPU quota over a process pays for.
// `membership` is its /proc/PID/cgroup, and `mount` is where the groups of either version lie.
std::optional<int> quota_cores(const Path& membership, const Path& mount);

}  // namespace burnish
