// A TileProduct on Intel's eight tile registers: four of totals, and two of each operand.
#pragma once

#include "codegen/llvm/memory.h"

namespace burnish::llvm {

// Each thread shapes its registers before a kernel's products, and gives them back after.
void emit_tiles_start(const Builder& builder);
void emit_tiles_end(const Builder& builder);

// `repeat` emits a serial loop of its first argument's extent.
void emit_tile_product(
    const TileProduct& product, const Builder& builder, MemoryEmitter& memory,
    const std::function<void(const Var& step, const std::function<void()>& body)>& repeat);

}  // namespace burnish::llvm
