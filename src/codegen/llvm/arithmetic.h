// The instructions for the functions of ir/arithmetic.h, with the meanings given there.
#pragma once

#include "codegen/llvm/builder.h"
#include "ir/expr.h"

namespace burnish::llvm {

Value emit_constant(const Module& module, DType type, Scalar value);

// Whether it is a cast of a half type that needs no expanding.
bool is_native_cast(const Apply& apply, DType type, const Target& target);

// Scalar arguments are widened if any is a vector. Not for guards or transcendental functions.
Value emit_apply(const Builder& builder, const Apply& apply, DType type, Values arguments);

}  // namespace burnish::llvm
