// What a worker says of the machine that it runs on.
#pragma once

#include <cstdint>
#include <string>

#include "runtime/gpu/description.h"
#include "support/cpu.h"

namespace burnish::protocol {

inline constexpr int64_t version = 2;

struct Machine {
  int64_t version = 0;  // Of the protocol. If it is not ours, nothing else is known.
  HostCpu cpu;
  int cores = 0;
  std::vector<GpuDescription> gpus;  // If it was asked for them.

  // Whether their times may be compared. The shared cache differs among like virtual machines.
  bool operator==(const Machine& other) const;
};

// "aarch64 Linux, Cortex-A72, 4 cores", printable.
std::string to_string(const Machine& machine);

// "aarch64 Linux, Cortex-A53, 4 cores, and not ...".
std::string describe_difference(const Machine& machine, const Machine& usual);

// Throws a UserError.
void require_our_version(const Machine& machine);

}  // namespace burnish::protocol
