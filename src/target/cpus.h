// The CPUs that a target may name.
#pragma once

#include <span>
#include <string_view>

#include "support/cpu.h"
#include "target/target.h"

namespace burnish {

// The execution ports of one kind. A vector wider than a port takes several, or several cycles.
struct Ports {
  int count;
  int bits_per_cycle;  // Of all together.
};

struct NamedCpu {
  std::string_view name;  // LLVM knows it.
  std::string_view features;
  Ports multiply_add;  // Without fused multiply-add, the multipliers and the adders.
  Ports load;
  Caches caches;  // Of a typical part.
};

std::span<const NamedCpu> named_cpus(Arch arch);

// By its name or an alias. An unknown one is a UserError.
const NamedCpu& find_cpu(Arch arch, std::string_view name);

// The named CPU that is most like `host`, which may be newer than any of them.
const NamedCpu& nearest_cpu(const HostCpu& host);

}  // namespace burnish
