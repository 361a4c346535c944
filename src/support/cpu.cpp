#include "support/cpu.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "support/native_cpu.h"
#include "support/text.h"

namespace burnish {
namespace {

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
  constexpr uint32_t tiles = 0x60000;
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
      {"amx-bf16", extended[edx] & (1U << 22), tiles},
      {"amx-tile", extended[edx] & (1U << 24), tiles},
      {"amx-int8", extended[edx] & (1U << 25), tiles},
  };

  HostCpu cpu;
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

#else

HostCpu identify() { return {}; }

#endif

}  // namespace

const HostCpu& host_cpu() {
  // Asked once: in a virtual machine every cpuid leaves the guest.
  static const HostCpu host = [] {
    HostCpu cpu = identify();
    native::describe_cpu(cpu);
    std::ranges::sort(cpu.features);
    return cpu;
  }();
  return host;
}

}  // namespace burnish
