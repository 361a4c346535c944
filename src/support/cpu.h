// What this machine's processor is, and how much of it is ours.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/platform.h"

namespace burnish {

struct HostCpu {
  Platform platform = this_platform;
  std::string brand;   // For people: "AMD EPYC 9654".
  std::string vendor;  // "GenuineIntel", "AuthenticAMD", "ARM", "Apple"; may be anything else.
  int family = 0;      // Zero on ARM.
  int model = 0;       // The part number on ARM.
  // Those that generated code may use and the system has enabled: LLVM's names, sorted.
  std::vector<std::string> features;
  // Data caches; zero where the system does not say.
  int64_t l1_bytes = 0;
  int64_t l2_bytes = 0;
  int64_t l3_bytes = 0;
};

const HostCpu& host_cpu();

// Linux lets a process use Intel's tile registers only once it has asked. False if it is refused.
bool ask_for_tiles();

inline constexpr int most_threads = 1024;

// The physical cores that this process may use, given its affinity and its container's quota.
int usable_cores();

// One logical CPU of each physical core that the affinity allows, the caller's first.
std::vector<int> allowed_cores();

// Moves the calling thread to a logical CPU if it can, and leaves the system free to move it again.
void move_to_cpu(int cpu);

// Tells the core that this thread is spinning.
inline void spin_pause() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("isb");
#else
  asm volatile("yield");
#endif
}

}  // namespace burnish
