#include "codegen/offload.h"

#include "codegen/gpu/nvrtc.h"
#include "codegen/gpu/source.h"
#include "codegen/vta/compile.h"
#include "runtime/gpu/cuda_code.h"
#include "target/gpu.h"

namespace burnish {

std::string accelerator_name(const Target& target) {
  return std::string(target.gpu ? to_string(target.gpu->api) : "vta");
}

OffloadedCode compile_offloaded(const Program& program, int64_t function, const Target& target,
                                const CompileCuda& compile_cuda) {
  if (target.vta) return vta::compile(program.functions.at(function), *target.vta);
  OffloadedCode code = gpu::write_source(program, function, target.gpu->api);
  if (target.gpu->api == GpuApi::opencl) {
    code.code = code.source;
    return code;
  }
  code.code = compile_cuda ? compile_cuda(code.source)
                           : gpu::compile_cuda(code.source, target.gpu->arch).code;
  code.assembly = gpu::CudaCode::in(code.code).ptx;
  return code;
}

void require_compiler(const Target& target) {
  if (target.gpu && target.gpu->api == GpuApi::cuda) gpu::require_nvrtc(target.gpu->arch);
}

}  // namespace burnish
