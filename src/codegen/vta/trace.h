// VTA has no branches, and its only loops are inside an instruction. So the loops of a function are
// run here, and the program is what they issue.
#pragma once

#include <span>

#include "codegen/vta/operation.h"
#include "ir/stmt.h"
#include "runtime/vta/executable.h"

namespace burnish::vta {

// `homes` says where each of the function's buffers lies in DRAM. Run one after another, the
// operations compute what the function does.
Operations trace(const Function& function, std::span<const Executable::Home> homes,
                 const Config& config);

}  // namespace burnish::vta
