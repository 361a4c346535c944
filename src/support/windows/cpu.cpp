// A process keeps to one group of 64 logical CPUs, as it does by default.
#include <algorithm>
#include <bit>

#include "support/native_cpu.h"
#include "support/windows/handle.h"

namespace burnish {
namespace {

std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> processor_parts() {
  DWORD bytes = 0;
  ::GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> parts(
      bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  if (!::GetLogicalProcessorInformation(parts.data(), &bytes)) parts.clear();
  return parts;
}

}  // namespace

void native::describe_cpu(HostCpu& cpu) {
  for (const auto& part : processor_parts()) {
    const bool is_first_cores = (part.ProcessorMask & 1) != 0;
    if (part.Relationship != RelationCache || part.Cache.Type == CacheInstruction ||
        !is_first_cores)
      continue;
    if (part.Cache.Level == 1) cpu.l1_bytes = part.Cache.Size;
    if (part.Cache.Level == 2) cpu.l2_bytes = part.Cache.Size;
    if (part.Cache.Level == 3) cpu.l3_bytes = part.Cache.Size;
  }
}

std::vector<int> allowed_cores() {
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  ::GetProcessAffinityMask(::GetCurrentProcess(), &allowed, &present);
  const DWORD_PTR callers = DWORD_PTR{1} << ::GetCurrentProcessorNumber();
  std::vector<int> cores;
  for (const auto& part : processor_parts()) {
    const DWORD_PTR cpus = part.ProcessorMask & allowed;
    if (part.Relationship == RelationProcessorCore && cpus != 0)
      cores.insert((cpus & callers) != 0 ? cores.begin() : cores.end(), std::countr_zero(cpus));
  }
  return cores.empty() ? std::vector{0} : cores;
}

int usable_cores() { return static_cast<int>(allowed_cores().size()); }

bool ask_for_tiles() { return true; }

void move_to_cpu(int cpu) { ::SetThreadIdealProcessor(::GetCurrentThread(), cpu); }

}  // namespace burnish
