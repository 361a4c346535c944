// The engine of modules for CUDA and for OpenCL.
#pragma once

#include "runtime/engine.h"
#include "runtime/gpu/description.h"

namespace burnish::gpu {

std::unique_ptr<Engine> open_engine(const abi::Module& module, GpuApi api, int device_id);

}  // namespace burnish::gpu
