#include "runtime/gpu/driver.h"

#include <fmt/format.h>

#include "support/process_id.h"
#include "support/text.h"

namespace burnish {
namespace {

struct Start {
  std::vector<GpuDescription> gpus;
  int64_t process = process_id();
};

// Listing its GPUs is what starts a driver. One that fails is tried again the next time.
const Start& start_driver(GpuApi api) {
  if (api == GpuApi::cuda) {
    static const Start cuda{gpu::list_cuda_gpus()};
    return cuda;
  }
  static const Start opencl{gpu::list_opencl_gpus()};
  return opencl;
}

}  // namespace

std::vector<GpuDescription> list_gpus(GpuApi api) { return start_driver(api).gpus; }

void gpu::require_no_fork(GpuApi api) {
  if (start_driver(api).process != process_id())
    throw UserError(
        {.cause = fmt::format("the {} driver was started before this process was forked, and "
                              "does not survive that",
                              to_string(api)),
         .cure = "fork before compiling or running for a GPU, or spawn the process"});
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
  require_no_fork(api);
  if (const int64_t count = std::ssize(list_gpus(api)); device_id < 0 || device_id >= count)
    throw UserError({.cause = fmt::format("there is no {} device {}", to_string(api), device_id),
                     .cure = fmt::format("this machine has {}, numbered from 0", count)});
  const std::span routines(module.routines, static_cast<size_t>(module.routine_count));
  return api == GpuApi::cuda ? open_cuda(routines, device_id) : open_opencl(routines, device_id);
}

}  // namespace burnish
