#include <sys/sysctl.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "support/native_cpu.h"

namespace burnish {
namespace {

// Zero where the system has no such value. A narrower one fills the low bytes.
int64_t system_number(const char* name) {
  int64_t value = 0;
  size_t size = sizeof value;
  return ::sysctlbyname(name, &value, &size, nullptr, 0) == 0 ? value : 0;
}

// Apple's own chips have two kinds of core, and level 0 is the fast one.
int64_t of_fast_cores(const std::string& name) {
  const int64_t value = system_number(("hw.perflevel0." + name).c_str());
  return value > 0 ? value : system_number(("hw." + name).c_str());
}

}  // namespace

void native::describe_cpu(HostCpu& cpu) {
  cpu.l1_bytes = of_fast_cores("l1dcachesize");
  cpu.l2_bytes = of_fast_cores("l2cachesize") / std::max<int64_t>(of_fast_cores("cpusperl2"), 1);
  cpu.l3_bytes = of_fast_cores("l3cachesize");
  if (this_platform.arch != Arch::aarch64) return;

  std::array<char, 256> brand{};
  size_t size = brand.size() - 1;
  ::sysctlbyname("machdep.cpu.brand_string", brand.data(), &size, nullptr, 0);
  cpu.brand = brand.data();
  cpu.vendor = "Apple";
  cpu.features = {"neon", "fullfp16", "dotprod"};  // The first of these chips had them.
  for (const auto& [feature, name] :
       {std::pair{"i8mm", "hw.optional.arm.FEAT_I8MM"}, {"bf16", "hw.optional.arm.FEAT_BF16"}})
    if (system_number(name) != 0) cpu.features.emplace_back(feature);
}

// Threads have equal shares of a kernel, so one on a slow core would hold up all the others.
int usable_cores() { return static_cast<int>(std::max<int64_t>(of_fast_cores("physicalcpu"), 1)); }

std::vector<int> allowed_cores() {
  std::vector<int> cores(usable_cores());
  std::iota(cores.begin(), cores.end(), 0);
  return cores;
}

// macOS lets no program choose.
void move_to_cpu(int /*cpu*/) {}

bool ask_for_tiles() { return false; }

}  // namespace burnish
