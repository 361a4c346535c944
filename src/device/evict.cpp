#include "device/evict.h"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace burnish {
namespace {

[[maybe_unused]] constexpr size_t line_bytes = 64;

#if defined(__x86_64__)
// The plain instruction waits for each line on Intel's cores. Under a hypervisor, even asking which
// there is takes long.
bool has_quick_flush() {
  static const bool has = [] {
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_CLFLUSHOPT) != 0;
  }();
  return has;
}
#endif

}  // namespace

void evict([[maybe_unused]] std::span<const std::byte> bytes) {
#if defined(__x86_64__)
  const bool is_quick = has_quick_flush();
  for (size_t at = 0; at < bytes.size(); at += line_bytes) {
    if (is_quick)
      asm volatile("clflushopt %0" : : "m"(bytes[at]));
    else
      asm volatile("clflush %0" : : "m"(bytes[at]));
  }
  asm volatile("mfence" : : : "memory");
#elif defined(__aarch64__)
  for (size_t at = 0; at < bytes.size(); at += line_bytes)
    asm volatile("dc civac, %0" : : "r"(&bytes[at]));
  asm volatile("dsb ish" : : : "memory");
#endif
}

}  // namespace burnish
