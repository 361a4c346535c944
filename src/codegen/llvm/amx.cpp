#include "codegen/llvm/amx.h"

#include <array>

namespace burnish::llvm {
namespace {

constexpr int tile_count = 8, tile_rows = 16;
constexpr int first_row_tile = 4, first_column_tile = 6;

}  // namespace

void emit_tiles_start(const Builder& builder) {
  // The palette; from byte 16 each tile's width, as two bytes; from byte 48 each one's rows.
  std::array<char, 64> shapes{1};
  for (int tile = 0; tile < tile_count; ++tile) {
    shapes[16 + 2 * tile] = TileProduct::step_bytes;
    shapes[48 + tile] = tile_rows;
  }
  const Module& module = builder.module();
  Value bytes = LLVMConstStringInContext(module.context(), shapes.data(), shapes.size(), 1);
  Value global = LLVMAddGlobal(module.get(), LLVMTypeOf(bytes), "");
  LLVMSetInitializer(global, bytes);
  LLVMSetGlobalConstant(global, 1);
  LLVMSetLinkage(global, LLVMPrivateLinkage);
  builder.intrinsic("llvm.x86.ldtilecfg", {}, {global});
}

void emit_tiles_end(const Builder& builder) { builder.intrinsic("llvm.x86.tilerelease", {}, {}); }

void emit_tile_product(const TileProduct& product, const Builder& builder, MemoryEmitter& memory,
                       const std::function<void(const std::function<void()>& multiply)>& repeat) {
  const Module& module = builder.module();
  const auto tile = [&](int number) { return module.integer(number, 8); };
  const auto load = [&](int number, const Load& operand, int half) {
    const int64_t elements =
        tile_rows * TileProduct::step_bytes / size_bytes(operand.buffer.dtype());
    const Index position = operand.buffer.position(operand.indices) + half * elements;
    builder.intrinsic("llvm.x86.tileloadd64", {},
                      {tile(number + half), memory.address(operand.buffer, position),
                       module.integer(TileProduct::step_bytes)});
  };

  for (int total = 0; total < first_row_tile; ++total)
    builder.intrinsic("llvm.x86.tilezero", {}, {tile(total)});
  repeat([&] {
    for (const int row : {0, 1}) {
      load(first_row_tile, product.rows, row);
      for (const int column : {0, 1}) {
        if (row == 0) load(first_column_tile, product.columns, column);
        builder.intrinsic(
            is_float(product.totals.dtype()) ? "llvm.x86.tdpbf16ps" : "llvm.x86.tdpbusd", {},
            {tile(2 * row + column), tile(first_row_tile + row), tile(first_column_tile + column)});
      }
    }
  });
  for (int total = 0; total < first_row_tile; ++total) {
    const Index corner = product.totals.position({total / 2 * tile_rows, total % 2 * tile_rows});
    builder.intrinsic("llvm.x86.tilestored64", {},
                      {tile(total), memory.address(product.totals, corner),
                       module.integer(4 * TileProduct::side)});
  }
}

}  // namespace burnish::llvm
