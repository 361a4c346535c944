// Selects dot-product instructions. The loop IR has none of its own: it writes their terms out, and
// so means the same on a CPU that lacks them.
#pragma once

#include "codegen/llvm/memory.h"
#include "target/dot.h"

namespace burnish::llvm {

// The sum over i of scalars[i] * vectors[lane * terms + i], from these first elements on.
struct DotProduct {
  Dot instruction;
  Buffer scalars;
  Index first_scalar;
  Buffer vectors;
  Index first_vector;

  static std::optional<DotProduct> find(const Expr& sum, const Var& lane, const Target& target);

  Value add_to(Value total, const Builder& builder, MemoryEmitter& memory) const;
};

}  // namespace burnish::llvm
