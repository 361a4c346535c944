#pragma once

#include "codegen/llvm/module.h"

namespace burnish::llvm {

// For what 32-bit ARM has no instruction, LLVM calls libgcc or libm, and our libraries import
// nothing. This respells those operations: division, rounding, and conversions between floats and
// 64-bit integers.
void respell_for_arm32(const Module& module);

}  // namespace burnish::llvm
