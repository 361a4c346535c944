// When each instruction runs. No cycle depends on data, so this needs none, and takes time by the
// instruction and not by the cycle.
#pragma once

#include <span>

#include "runtime/vta/profile.h"

namespace burnish::vta {

// The instructions must be such as encode() takes. A deadlock is a Fault, and so is a program that
// does not end with its only FINISH.
Profile model_cycles(const Config& config, std::span<const Instruction> program);

}  // namespace burnish::vta
