#include <fmt/format.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#if !defined(__x86_64__)
#include <asm/hwcap.h>
#endif

#include "support/linux/cgroup.h"
#include "support/linux/kernel_files.h"
#include "support/native_cpu.h"
#include "support/text.h"

namespace burnish {
namespace {

using CpuMask = std::array<cpu_set_t, 8>;  // For 8192 CPUs, the most that Linux has.

std::string cpu_folder(int cpu) { return fmt::format("/sys/devices/system/cpu/cpu{}", cpu); }

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  std::vector<int> cpus;
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) return {0};
  for (int cpu = 0; cpu < std::ssize(mask) * CPU_SETSIZE; ++cpu)
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  return cpus;
}

void read_caches(HostCpu& cpu) {
  const std::string caches = cpu_folder(allowed_cpus().front()) + "/cache";
  for (int index = 0;; ++index) {
    const std::string folder = fmt::format("{}/index{}", caches, index);
    const std::string level = read_kernel_file(folder + "/level");
    if (level.empty()) return;
    const std::string size = read_kernel_file(folder + "/size");
    if (read_kernel_file(folder + "/type") == "Instruction" || !size.ends_with('K')) continue;
    const int64_t bytes = parse_integer(size.substr(0, size.size() - 1)).value_or(0) * 1024;
    if (level == "1") cpu.l1_bytes = bytes;
    if (level == "2") cpu.l2_bytes = bytes;
    if (level == "3") cpu.l3_bytes = bytes;
  }
}

#if !defined(__x86_64__)

// Of the first core that the kernel lists: "CPU part\t: 0xd08".
int listed_number(const std::string& listing, std::string_view key) {
  const size_t colon = listing.find(':', listing.find(key));
  return colon == std::string::npos ? 0 : std::strtol(&listing[colon + 1], nullptr, 16);
}

void identify_arm(HostCpu& cpu) {
  const uint64_t first = ::getauxval(AT_HWCAP);
  const auto add = [&](const char* feature, uint64_t bit) {
    if (bit != 0) cpu.features.emplace_back(feature);
  };
#if defined(__aarch64__)
  const uint64_t second = ::getauxval(AT_HWCAP2);
  add("neon", first & HWCAP_ASIMD);
  add("fullfp16", first & HWCAP_ASIMDHP);
  add("dotprod", first & HWCAP_ASIMDDP);
  add("i8mm", second & HWCAP2_I8MM);
  add("bf16", second & HWCAP2_BF16);
#else
  add("neon", first & HWCAP_NEON);
  add("vfp4", first & HWCAP_VFPv4);
  add("hwdiv-arm", first & HWCAP_IDIVA);
#endif

  const std::string listing = read_kernel_file("/proc/cpuinfo");
  int maker = listed_number(listing, "CPU implementer");
  cpu.model = listed_number(listing, "CPU part");
#if defined(__aarch64__)
  if (uint64_t id = 0; (first & HWCAP_CPUID) != 0) {
    asm("mrs %0, midr_el1" : "=r"(id));  // This core's own. Linux answers the trap.
    maker = static_cast<int>((id >> 24) & 0xff);
    cpu.model = static_cast<int>((id >> 4) & 0xfff);
  }
#endif
  cpu.vendor = maker == 0x41 ? "ARM" : maker == 0x61 ? "Apple" : fmt::format("{:#04x}", maker);
  cpu.brand = fmt::format("{} part {:#05x}", cpu.vendor, cpu.model);
}

#endif

}  // namespace

void native::describe_cpu(HostCpu& cpu) {
  read_caches(cpu);
#if !defined(__x86_64__)
  identify_arm(cpu);
#endif
}

std::vector<int> allowed_cores() {
  std::vector<int> cpus = allowed_cpus();
  std::ranges::rotate(cpus, std::ranges::find(cpus, ::sched_getcpu()));
  std::set<std::string> seen;
  std::vector<int> cores;
  for (const int cpu : cpus) {
    const std::string siblings =
        read_kernel_file(cpu_folder(cpu) + "/topology/thread_siblings_list");
    if (siblings.empty() || seen.insert(siblings).second) cores.push_back(cpu);
  }
  return cores;
}

int usable_cores() {
  const int count = static_cast<int>(allowed_cores().size());
  return std::min(count, quota_cores("/proc/self/cgroup", "/sys/fs/cgroup").value_or(count));
}

bool ask_for_tiles() {
#if defined(__x86_64__)
  constexpr int request_permission = 0x1023, tile_data = 18;
  return ::syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
#else
  return false;
#endif
}

void move_to_cpu(int cpu) {
  CpuMask before{};
  CpuMask only{};
  CPU_SET_S(cpu, sizeof only, only.data());
  if (::sched_getaffinity(0, sizeof before, before.data()) == 0 &&
      ::sched_setaffinity(0, sizeof only, only.data()) == 0)
    ::sched_setaffinity(0, sizeof before, before.data());
}

}  // namespace burnish
