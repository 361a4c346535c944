// The two functions through which a runtime uses a program: abi::Entry and abi::Resolve.
#pragma once

#include "codegen/llvm/module.h"
#include "ir/program.h"

namespace burnish::llvm {

Value emit_entry(const Module& module, const Program& program);
Value emit_resolve(const Module& module, const Program& program);

}  // namespace burnish::llvm
