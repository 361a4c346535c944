// What a GPU is, as far as schedules need to know.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "runtime/gpu/description.h"
#include "target/options.h"

namespace burnish {

struct Gpu {
  // Registers are of four bytes.
  static constexpr int64_t multiprocessor_registers = 1 << 16, thread_registers = 255;

  GpuApi api;
  std::string model;  // Of an OpenCL device: its name, as one word.
  int64_t arch;       // CUDA's. For OpenCL it is zero, or the one whose instructions it emulates.
  int64_t block_threads;  // The most that a block may have, as is the next.
  int64_t shared_bytes;
  bool has_float64;

  // The rest only rank schedules.
  int64_t multiprocessors;
  int64_t resident_threads;  // On one multiprocessor, as are the next three.
  int64_t resident_shared_bytes;
  int64_t fmas_per_cycle;
  int64_t tensor_fmas_per_cycle;
  double gigahertz;
  double gigabytes_per_second;  // From memory.

  // With them come asynchronous copies and ldmatrix.
  bool has_tensor_cores() const { return arch >= 80; }
};

// The kind of GPU that a target string names, if it names one.
std::optional<GpuApi> gpu_api_of(std::string_view target);

// The options of a target string that describe a GPU, separated by spaces.
std::string_view gpu_options(GpuApi api);

// What the options leave open is asked of the first suitable of `present`, or of this machine's
// GPUs if there is no such list. Without one it comes from a table. Throws a UserError.
Gpu parse_gpu(GpuApi api, const TargetOptions& options,
              std::optional<std::span<const GpuDescription>> present);

// Parses back to the same on any machine.
std::string to_string(const Gpu& gpu);

// All that decides which schedules there are. Parts of one architecture share their records.
std::string hardware_key(const Gpu& gpu);

// Why code for `gpu` cannot be tuned on the first of `present` of its kind. Empty if it can.
std::string find_mismatch(const Gpu& gpu, std::span<const GpuDescription> present);

}  // namespace burnish
