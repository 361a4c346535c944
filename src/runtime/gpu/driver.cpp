#include "runtime/gpu/driver.h"

#include <fmt/format.h>

#include "support/text.h"

namespace burnish {

std::vector<GpuDescription> list_gpus(GpuApi api) {
  return api == GpuApi::cuda ? gpu::list_cuda_gpus() : gpu::list_opencl_gpus();
}

void gpu::require_room(const abi::Routine& routine, const GpuDescription& gpu) {
  if (routine.threads > gpu.block_threads || routine.shared_bytes > gpu.shared_bytes)
    throw DeviceFault(
        {.cause = fmt::format("a kernel needs {} threads and {} of shared memory, and "
                              "{} allows {} and {}",
                              routine.threads, format_bytes(routine.shared_bytes), quote(gpu.name),
                              gpu.block_threads, format_bytes(gpu.shared_bytes)),
         .cure = "compile the model for this GPU"});
}

std::unique_ptr<gpu::Driver> gpu::open_driver(const abi::Module& module, GpuApi api,
                                              int device_id) {
  if (const int64_t count = std::ssize(list_gpus(api)); device_id < 0 || device_id >= count)
    throw UserError({.cause = fmt::format("there is no {} device {}", to_string(api), device_id),
                     .cure = fmt::format("this machine has {}, numbered from 0", count)});
  const std::span routines(module.routines, static_cast<size_t>(module.routine_count));
  return api == GpuApi::cuda ? open_cuda(routines, device_id) : open_opencl(routines, device_id);
}

}  // namespace burnish
