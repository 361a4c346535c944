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

// If no NVRTC here compiles for this architecture, a UserError says which to install.
void require_nvrtc(int64_t arch);

}  // namespace burnish::gpu
