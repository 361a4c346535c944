#pragma once

#include "codegen/llvm/module.h"
#include "ir/program.h"

namespace burnish::llvm {

// Exports NAME_arena_bytes and NAME_run, which do a runtime's work around `entry`.
void emit_standalone(const Module& module, const Program& program, Value entry, Value weights);

}  // namespace burnish::llvm
