// Proves that a program means one thing, however fast each module runs.
#pragma once

#include <span>

#include "runtime/vta/dram.h"
#include "runtime/vta/profile.h"

namespace burnish::vta {

// Returns what model_cycles() does, or throws a Fault that names the instruction: for a deadlock,
// an index beyond a scratchpad, a transfer outside `dram`, a micro-op that was never loaded, or two
// modules that use one entry or one place in DRAM with no tokens to order them.
//
// It computes nothing, and reads only the micro-ops. Other regions need no `data`.
Profile check(const Config& config, std::span<const Instruction> program, Dram dram);

}  // namespace burnish::vta
