// LLVM's and NVRTC's share of building candidates, in a process of its own. There a crash or a hang
// in either costs one trial, and not the run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "target/target.h"

namespace burnish {

// What emit_object() gives, from a new process that `command` starts, or with none this program's
// own emitter. Throws a Failure if that process fails, dies or outlasts its time.
std::string emit_apart(const std::vector<std::string>& command, const Target& target,
                       std::string_view bitcode, double timeout_seconds);

// The main function of that process.
int run_emitter();

}  // namespace burnish
