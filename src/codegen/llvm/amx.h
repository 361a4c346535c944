// A TileProduct on Intel's eight tile registers: four of totals, and two of each operand.
#pragma once

#include "codegen/llvm/memory.h"

namespace burnish::llvm {

// Each thread shapes its registers before a kernel's products, and gives them back after.
void emit_tiles_start(const Builder& builder);
void emit_tiles_end(const Builder& builder);

// `repeat` emits the loop over the steps.
void emit_tile_product(const TileProduct& product, const Builder& builder, MemoryEmitter& memory,
                       const std::function<void(const std::function<void()>& multiply)>& repeat);

}  // namespace burnish::llvm
