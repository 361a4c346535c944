#include "runtime/engine.h"

#include "runtime/gpu/engine.h"
#include "runtime/vta/engine.h"
#include "support/text.h"

namespace burnish {

std::unique_ptr<Engine> open_engine(const abi::Module& module, int device_id) {
  const std::string_view kind = accelerator_of(module);
  if (kind.empty()) return nullptr;
  if (const std::optional<GpuApi> api = parse_gpu_api(kind))
    return gpu::open_engine(module, *api, device_id);
  if (kind == "vta") {
#ifdef BURNISH_HAS_VTA
    return vta::open_engine(module);
#else
    throw UserError({.cause = "it is for VTA, whose simulators are not in libburnish",
                     .cure = "run it with 'burnish run', 'burnish-runtime run' or Python"});
#endif
  }
  throw UserError(
      {.cause = "it needs an accelerator that this runtime does not know, " + quote(kind),
       .cure = "upgrade Burnish"});
}

}  // namespace burnish
