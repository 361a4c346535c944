// A function's loops as CUDA or OpenCL source, with a kernel for each of its launches.
#pragma once

#include "codegen/offload.h"
#include "runtime/gpu/description.h"

namespace burnish::gpu {

// Fills in the source and the routines.
OffloadedCode write_source(const Program& program, int64_t function, GpuApi api);

}  // namespace burnish::gpu
