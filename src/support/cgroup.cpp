#include "support/cgroup.h"

#include <algorithm>
#include <climits>
#include <fstream>
#include <string>

#include "support/text.h"

namespace burnish {
namespace {

// No quota is "max" in version 2, and -1 in version 1.
std::optional<int> quota_of_group(const Path& folder) {
  int64_t quota_us = 0;
  int64_t period_us = 0;
  std::ifstream(folder / "cpu.max") >> quota_us >> period_us;
  std::ifstream(folder / "cpu.cfs_quota_us") >> quota_us;
  std::ifstream(folder / "cpu.cfs_period_us") >> period_us;
  if (quota_us <= 0 || period_us <= 0) return std::nullopt;
  // Rounded down: threads that meet at barriers all stall when one is throttled.
  return static_cast<int>(std::clamp<int64_t>(quota_us / period_us, 1, INT_MAX));
}

}  // namespace

std::optional<int> quota_cores(const Path& membership, const Path& mount) {
  std::optional<int> tightest;
  std::ifstream lines(membership);
  // "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1.
  for (std::string id, controllers, path; std::getline(lines, id, ':') &&
                                          std::getline(lines, controllers, ':') &&
                                          std::getline(lines, path);) {
    if (!controllers.empty() && std::ranges::count(split(controllers, ","), "cpu") == 0) continue;
    // Every ancestor counts. In a container the mount itself is often the group that has the quota.
    for (Path group = Path(path).relative_path();; group = group.parent_path()) {
      if (const std::optional<int> cores = quota_of_group(mount / controllers / group))
        tightest = std::min(*cores, tightest.value_or(*cores));
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace burnish
