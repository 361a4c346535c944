#include "schedule/gpu/cost.h"

#include <algorithm>
#include <cmath>

#include "ir/instructions.h"
#include "schedule/gpu/loops.h"
#include "target/traffic.h"

namespace burnish::gpu {
namespace {

// In the GPU's own cycles, for one multiprocessor.
constexpr double cycles_to_launch = 2500, cycles_to_start_block = 40, cycles_of_wait = 500;
constexpr double warps_at_once = 4, cache_bytes_per_cycle = 32;
// A warp that is alone cannot start an instruction in every cycle.
constexpr double cycles_of_lone_instruction = 1.6;
constexpr int64_t most_resident_blocks = 16, sector_bytes = 32;

}  // namespace

bool is_within_limits(const Work& work, const Gpu& gpu) {
  return work.threads <= gpu.block_threads && work.shared_bytes <= gpu.shared_bytes &&
         work.registers <=
             std::min(Gpu::thread_registers, Gpu::multiprocessor_registers / work.threads);
}

double estimate(const Work& work, const Gpu& gpu) {
  const double resident = std::max(
      1.0, real(std::min({most_resident_blocks, gpu.resident_threads / work.threads,
                          gpu.resident_shared_bytes / std::max<int64_t>(work.shared_bytes, 1),
                          Gpu::multiprocessor_registers / (work.registers * work.threads)})));
  const double blocks = std::ceil(work.blocks / real(gpu.multiprocessors)),
               waves = std::ceil(blocks / resident);
  const double issuing =
      blocks * (real(divide_up(work.threads, warp_threads)) * work.instructions / warps_at_once +
                cycles_to_start_block);
  const double fetching = std::max(blocks * work.cache_bytes / work.blocks / cache_bytes_per_cycle,
                                   work.memory_bytes / gpu.gigabytes_per_second * gpu.gigahertz);
  const double waiting =
      waves * (work.waits * cycles_of_wait + work.instructions * cycles_of_lone_instruction);
  // They overlap, but never wholly.
  const double cycles = cycles_to_launch + std::hypot(issuing, fetching, waiting);
  return cycles / gpu.gigahertz * 1e-9 * cycles_per_second;
}

double count_instructions(const Exprs& values) {
  double count = 0;
  for_each_node(values, [&](const Expr& x) {
    if (x.as<Load>()) count += 4;
    if (const auto* apply = x.as<Apply>()) count += is_transcendental(apply->fn) ? 16 : 1;
  });
  return count;
}

double count_bytes(const Exprs& values, const Var& axis) {
  double bytes = 0;
  for (const Load& read : loads_in(values)) {
    const int64_t step_bytes = step_of(read, axis) * size_bytes(read.buffer.dtype());
    bytes += static_cast<double>(std::clamp(step_bytes, sector_bytes / warp_threads, sector_bytes));
  }
  return bytes;
}

double overlapped(double multiplying, double reading) {
  return std::max(multiplying, reading) + std::min(multiplying, reading) / 4;
}

int64_t mma_bytes(const Gpu& gpu) { return gpu.api == GpuApi::opencl ? emulated_mma_bytes : 0; }

int64_t shuffle_bytes(const Gpu& gpu) {
  return gpu.api == GpuApi::opencl ? emulated_shuffle_bytes : 0;
}

}  // namespace burnish::gpu
