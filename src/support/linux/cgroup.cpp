#include "support/linux/cgroup.h"

#include <algorithm>
#include <climits>
#include <string>

#include "support/linux/kernel_files.h"
#include "support/text.h"

namespace burnish {
namespace {

// No quota is "max" in version 2, and -1 in version 1.
std::optional<int> quota_of_group(const Path& folder) {
  std::string text;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"})
    text += read_kernel_file(folder / name) + " ";
  const std::vector<std::string> words = split(text, " ");
  if (words.size() < 2) return std::nullopt;
  const int64_t quota_us = parse_integer(words[0]).value_or(0),
                period_us = parse_integer(words[1]).value_or(0);
  if (quota_us <= 0 || period_us <= 0) return std::nullopt;
  // Rounded down: threads that meet at barriers all stall when one is throttled.
  return static_cast<int>(std::clamp<int64_t>(quota_us / period_us, 1, INT_MAX));
}

}  // namespace

std::optional<int> quota_cores(const Path& membership, const Path& mount) {
  std::optional<int> tightest;
  // "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1.
  for (const std::string& line : split(read_kernel_file(membership), "\n")) {
    const size_t start = line.find(':') + 1, end = line.find(':', start);
    const std::string controllers = line.substr(start, end - start);
    if (!controllers.empty() && std::ranges::count(split(controllers, ","), "cpu") == 0) continue;
    // Every ancestor counts. In a container the mount itself is often the group that has the quota.
    for (Path group = Path(line.substr(end + 1)).relative_path();; group = group.parent_path()) {
      if (const std::optional<int> cores = quota_of_group(mount / controllers / group))
        tightest = std::min(*cores, tightest.value_or(*cores));
      if (group.empty()) break;
    }
  }
  return tightest;
}

}  // namespace burnish
