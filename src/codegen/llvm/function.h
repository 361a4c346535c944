// The code for one kernel.
#pragma once

#include "codegen/llvm/builder.h"
#include "ir/stmt.h"

namespace burnish::llvm {

// What a thread brings to every kernel, after the kernel's own buffers and symbols.
struct Thread {
  Value scratch = nullptr;
  Value number = nullptr;
  Value count = nullptr;
  Value barrier = nullptr;
  Value step = nullptr;
};

Value emit_kernel(const Module& module, const std::string& name, const Function& function);

void emit_barrier(const Builder& builder, const Thread& thread);

}  // namespace burnish::llvm
