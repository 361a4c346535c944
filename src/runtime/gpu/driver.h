// What the engine needs of CUDA or of OpenCL.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/engine.h"
#include "runtime/gpu/description.h"

namespace burnish::gpu {

// Its addresses may be added to, and mean nothing to the CPU. Any driver of its GPU may use it.
using Memory = std::shared_ptr<std::byte>;

struct Launch {
  int64_t step;
  int64_t routine;
  int64_t blocks;
  std::vector<void*> buffers;  // The routine's own, and then the scratch memory.
  std::vector<int64_t> symbols;
};

// Launches that are ready to run, each after the one before. Their driver outlives them.
class Batch {
 public:
  virtual ~Batch() = default;

  virtual void start() = 0;
  // Runs them to the end, and returns the milliseconds between two events on the GPU.
  virtual double time() = 0;
};

// One module's routines on one GPU, and a queue in which all that is asked happens in order.
// Failures are UserErrors, and DeviceFaults where the module's code is to blame.
class Driver {
 public:
  virtual ~Driver() = default;

  virtual const GpuDescription& description() const = 0;
  virtual Memory allocate(int64_t bytes) = 0;

  // The host's bytes must stay as they are until `finish`.
  virtual void upload(void* to, const void* from, int64_t bytes) = 0;
  virtual void download(void* to, const void* from, int64_t bytes) = 0;
  virtual void copy(void* to, const void* from, int64_t bytes) = 0;
  virtual void clear(void* place, int64_t bytes) = 0;

  // It is worth more preparation if it `repeats`.
  virtual std::unique_ptr<Batch> prepare(std::vector<Launch> launches, bool repeats) = 0;
  virtual void finish() = 0;
};

// Throws a UserError if the driver was started by this process's parent. Calls could then hang.
void require_no_fork(GpuApi api);

// Throws a DeviceFault if the routine was compiled for a GPU with higher limits.
void require_room(const abi::Routine& routine, const GpuDescription& gpu);

std::vector<GpuDescription> list_cuda_gpus();
std::vector<GpuDescription> list_opencl_gpus();

// `device_id` is on the list.
std::unique_ptr<Driver> open_cuda(std::span<const abi::Routine> routines, int device_id);
std::unique_ptr<Driver> open_opencl(std::span<const abi::Routine> routines, int device_id);

// Throws a UserError if it is not.
std::unique_ptr<Driver> open_driver(const abi::Module& module, GpuApi api, int device_id);

}  // namespace burnish::gpu
