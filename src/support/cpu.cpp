#include "support/cpu.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <optional>
#include <set>
#include <string_view>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include "support/cgroup.h"
#include "support/text.h"

namespace burnish {
namespace {

using CpuMask = std::array<cpu_set_t, 8>;  // For 8192 CPUs, the most that Linux has.

// Empty where the system has no such file.
std::string read_word(const std::string& path) {
  std::string word;
  std::ifstream(path) >> word;
  return word;
}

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
    const std::string level = read_word(folder + "/level");
    if (level.empty()) return;
    const std::string size = read_word(folder + "/size");
    if (read_word(folder + "/type") == "Instruction" || !size.ends_with('K')) continue;
    const int64_t bytes = parse_integer(size.substr(0, size.size() - 1)).value_or(0) * 1024;
    if (level == "1") cpu.l1_bytes = bytes;
    if (level == "2") cpu.l2_bytes = bytes;
    if (level == "3") cpu.l3_bytes = bytes;
  }
}

#if defined(__x86_64__)

enum Register : uint8_t { eax, ebx, ecx, edx };
using Registers = std::array<uint32_t, 4>;

// Zeros for a leaf that this CPU lacks.
Registers cpuid(uint32_t leaf, uint32_t subleaf = 0) {
  Registers r{};
  __get_cpuid_count(leaf, subleaf, &r[eax], &r[ebx], &r[ecx], &r[edx]);
  return r;
}

std::string characters(std::initializer_list<uint32_t> words) {
  std::string text(words.size() * sizeof(uint32_t), '\0');
  std::memcpy(text.data(), words.begin(), text.size());
  return text;
}

// The register files that the system saves when it switches threads.
uint32_t saved_state() {
  if ((cpuid(1)[ecx] & bit_OSXSAVE) == 0) return 0;
  uint32_t low = 0;
  uint32_t high = 0;
  asm("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
}

HostCpu identify() {
  constexpr uint32_t ymm = 0x06;
  constexpr uint32_t zmm = 0xe6;
  const Registers basic = cpuid(1);
  const Registers extended = cpuid(7);
  const Registers newest = extended[eax] >= 1 ? cpuid(7, 1) : Registers{};
  struct Flag {
    std::string_view name;
    uint32_t present;
    uint32_t state = 0;
  };
  const std::initializer_list<Flag> flags{
      {"sse3", basic[ecx] & bit_SSE3},
      {"ssse3", basic[ecx] & bit_SSSE3},
      {"sse4.1", basic[ecx] & bit_SSE4_1},
      {"sse4.2", basic[ecx] & bit_SSE4_2},
      {"popcnt", basic[ecx] & bit_POPCNT},
      {"bmi", extended[ebx] & bit_BMI},
      {"bmi2", extended[ebx] & bit_BMI2},
      {"lzcnt", cpuid(0x80000001)[ecx] & bit_LZCNT},
      {"avx", basic[ecx] & bit_AVX, ymm},
      {"fma", basic[ecx] & bit_FMA, ymm},
      {"f16c", basic[ecx] & bit_F16C, ymm},
      {"avx2", extended[ebx] & bit_AVX2, ymm},
      {"avxvnni", newest[eax] & bit_AVXVNNI, ymm},
      {"avx512f", extended[ebx] & bit_AVX512F, zmm},
      {"avx512cd", extended[ebx] & bit_AVX512CD, zmm},
      {"avx512dq", extended[ebx] & bit_AVX512DQ, zmm},
      {"avx512bw", extended[ebx] & bit_AVX512BW, zmm},
      {"avx512vl", extended[ebx] & bit_AVX512VL, zmm},
      {"avx512vnni", extended[ecx] & bit_AVX512VNNI, zmm},
      {"avx512bf16", newest[eax] & bit_AVX512BF16, zmm},
  };

  HostCpu cpu{.arch = "x86_64"};
  const uint32_t state = saved_state();
  for (const Flag& flag : flags)
    if (flag.present != 0 && (state & flag.state) == flag.state)
      cpu.features.emplace_back(flag.name);

  const Registers maker = cpuid(0);
  cpu.vendor = characters({maker[ebx], maker[edx], maker[ecx]});
  const auto field = [&](int shift, uint32_t mask) {
    return static_cast<int>((basic[eax] >> shift) & mask);
  };
  cpu.family = field(8, 0xf) + (field(8, 0xf) == 0xf ? field(20, 0xff) : 0);
  cpu.model = field(4, 0xf) + (field(16, 0xf) << 4);

  std::string brand;
  for (uint32_t leaf = 0x80000002; leaf <= 0x80000004; ++leaf) {
    const Registers r = cpuid(leaf);
    brand += characters({r[eax], r[ebx], r[ecx], r[edx]});
  }
  for (const std::string& word : split(brand, std::string_view(" \0", 2)))
    cpu.brand += (cpu.brand.empty() ? "" : " ") + word;
  return cpu;
}

#elif defined(__aarch64__)

HostCpu identify() {
  const uint64_t first = ::getauxval(AT_HWCAP);
  const uint64_t second = ::getauxval(AT_HWCAP2);
  HostCpu cpu{.arch = "aarch64"};
  if ((first & HWCAP_ASIMD) != 0) cpu.features.emplace_back("neon");
  if ((first & HWCAP_ASIMDHP) != 0) cpu.features.emplace_back("fullfp16");
  if ((first & HWCAP_ASIMDDP) != 0) cpu.features.emplace_back("dotprod");
  if ((second & HWCAP2_I8MM) != 0) cpu.features.emplace_back("i8mm");
  if ((second & HWCAP2_BF16) != 0) cpu.features.emplace_back("bf16");

  uint64_t id = 0;
  if ((first & HWCAP_CPUID) != 0) asm("mrs %0, midr_el1" : "=r"(id));  // Linux answers the trap.
  const uint64_t maker = (id >> 24) & 0xff;
  cpu.vendor = maker == 0x41 ? "ARM" : maker == 0x61 ? "Apple" : fmt::format("{:#04x}", maker);
  cpu.model = static_cast<int>((id >> 4) & 0xfff);
  cpu.brand = fmt::format("{} part {:#05x}", cpu.vendor, cpu.model);
  return cpu;
}

#else
#error "Burnish runs on x86-64 and AArch64"
#endif

}  // namespace

const HostCpu& host_cpu() {
  // Asked once: in a virtual machine every cpuid leaves the guest.
  static const HostCpu host = [] {
    HostCpu cpu = identify();
    std::ranges::sort(cpu.features);
    read_caches(cpu);
    return cpu;
  }();
  return host;
}

std::vector<int> allowed_cores() {
  std::vector<int> cpus = allowed_cpus();
  std::ranges::rotate(cpus, std::ranges::find(cpus, ::sched_getcpu()));
  std::set<std::string> seen;
  std::vector<int> cores;
  for (const int cpu : cpus) {
    const std::string siblings = read_word(cpu_folder(cpu) + "/topology/thread_siblings_list");
    if (siblings.empty() || seen.insert(siblings).second) cores.push_back(cpu);
  }
  return cores;
}

int usable_cores() {
  const int count = static_cast<int>(allowed_cores().size());
  return std::min(count, quota_cores("/proc/self/cgroup", "/sys/fs/cgroup").value_or(count));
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
