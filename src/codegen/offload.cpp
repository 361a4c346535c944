#include "codegen/offload.h"

#include "support/error.h"

namespace burnish {

std::string accelerator_name(const Target& target) { return target.vta ? "vta" : ""; }

OffloadedCode compile_offloaded(const Program& /*program*/, int64_t /*function*/, const Target& /*target*/) {
  throw InternalError("the target has no accelerator");
}

}  // namespace burnish
