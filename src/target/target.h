// What a device is, as far as code generation and scheduling need to know.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/cpu.h"
#include "support/dtype.h"

namespace burnish {

struct Caches {
  int64_t l1_bytes;  // Data, for one core.
  int64_t l2_bytes;  // For one core.
  int64_t l3_bytes;  // Shared. Zero where there is none.

  bool operator==(const Caches& other) const = default;
};

struct Gpu;
struct GpuDescription;
struct Vta;

// A CPU, and the accelerator that it drives, if any.
struct Target {
  Arch arch;
  System system;
  std::string cpu;  // A name that LLVM knows. It orders instructions and enables none.
  // All that generated code may use beyond the architecture's baseline: LLVM's names, sorted. The
  // runtime can test for each of them.
  std::vector<std::string> features;
  int vector_bits;
  int vector_registers;
  double fmas_per_cycle;   // Full-width vector multiply-adds, on one core.
  double loads_per_cycle;  // Full-width vector loads from L1.
  Caches caches;
  int threads;  // What to schedule for.
  std::shared_ptr<const Gpu> gpu;
  std::shared_ptr<const Vta> vta;

  // This machine's CPU with all its features, on the physical cores that the process may use.
  static Target host();

  // Reads a target string such as "llvm -mcpu=core-avx2". Throws a UserError. `threads` overrides
  // -num-cores.
  static Target parse(std::string_view text, std::optional<int> threads = std::nullopt);

  // The same, where "llvm" alone means this other machine, and "cuda" or "opencl" one of its
  // `gpus`.
  static Target parse(std::string_view text, std::optional<int> threads, const HostCpu& machine,
                      int cores, std::span<const GpuDescription> gpus = {});

  Platform platform() const { return {arch, system}; }
  int lanes(DType type) const { return vector_bits / 8 / size_bytes(type); }
  bool has(std::string_view feature) const;
  bool has_accelerator() const { return gpu || vta; }
  Target cpu_alone() const;

  bool operator==(const Target& other) const;
};

// A target string that parses back to exactly `target`, on any machine.
std::string to_string(const Target& target);

// The hardware and thread count, without the operating system. Part of a tuning record's key.
std::string hardware_key(const Target& target);

}  // namespace burnish
