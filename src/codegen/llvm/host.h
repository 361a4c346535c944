// The two functions through which a runtime uses a program: abi::Entry and abi::Resolve.
#pragma once

#include "codegen/llvm/module.h"
#include "codegen/offload.h"
#include "ir/program.h"

namespace burnish::llvm {

Value emit_entry(const Module& module, const Program& program,
                 std::span<const OffloadedCode> codes);
Value emit_resolve(const Module& module, const Program& program);

// Like abi::Resolve, with these after the broken requirement.
Value emit_sizes(const Module& module, const Program& program, const std::string& suffix,
                 const Indices& sizes);

}  // namespace burnish::llvm
