#include "codegen/offload.h"

#include "codegen/vta/compile.h"
#include "support/error.h"

namespace burnish {

std::string accelerator_name(const Target& target) { return target.vta ? "vta" : ""; }

OffloadedCode compile_offloaded(const Program& program, int64_t function, const Target& target) {
  if (target.vta) return vta::compile(program.functions.at(function), *target.vta);
  throw InternalError("the target has no accelerator");
}

}  // namespace burnish
