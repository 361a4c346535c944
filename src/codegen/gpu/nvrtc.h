// CUDA source to machine code, by NVIDIA's NVRTC. It is opened at run time, and needs no GPU.
#pragma once

#include <cstdint>
#include <string>

namespace burnish::gpu {

struct CudaObject {
  std::string code;  // As runtime/gpu/cuda_code.h has it.
  int64_t spilled_bytes;
};

// Several threads may call this at once.
CudaObject compile_cuda(const std::string& source, int64_t arch);

// The release that compiles for this architecture, such as "13.0". If there is none, a UserError
// says which to install.
std::string find_nvrtc(int64_t arch);

}  // namespace burnish::gpu
