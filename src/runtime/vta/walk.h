// The places that an instruction visits, in its order.
#pragma once

#include <cstring>
#include <span>

#include "runtime/vta/dram.h"
#include "runtime/vta/isa.h"

namespace burnish::vta {

// step(MicroOp), with the loops' strides added. `uops` is the whole scratchpad.
void for_each_step(const Nest& nest, std::span<const MicroOp> uops, const auto& step) {
  if (nest.steps() == 0) return;
  const Loop outer = nest.outer;
  const Loop inner = nest.inner;
  uops = uops.subspan(nest.uop_begin, nest.uop_end - nest.uop_begin);
  for (uint32_t o = 0; o < outer.count; ++o) {
    for (uint32_t i = 0; i < inner.count; ++i) {
      const MicroOp base{o * outer.dst + i * inner.dst, o * outer.src + i * inner.src,
                         o * outer.wgt + i * inner.wgt};
      for (const MicroOp& uop : uops)
        step(MicroOp{base.dst + uop.dst, base.src + uop.src, base.wgt + uop.wgt});
    }
  }
}

struct Extent {
  uint64_t address = 0;
  uint64_t size_bytes = 0;

  uint64_t end() const { return address + size_bytes; }
};

// From a transfer's first byte in DRAM to its last. It must have one.
inline Extent extent_of(const Config& config, const Transfer& transfer) {
  const int shift = config.log_entry_bytes(transfer.memory);
  return {uint64_t{transfer.dram_base} << shift,
          (uint64_t{transfer.y_size - 1} * transfer.x_stride + transfer.x_size) << shift};
}

// row(its first entry in the scratchpad, its Extent in DRAM), without the padding.
void for_each_row(const Config& config, const Transfer& transfer, const auto& row) {
  if (transfer.x_size == 0) return;
  const int shift = config.log_entry_bytes(transfer.memory);
  for (uint64_t y = 0; y < transfer.y_size; ++y) {
    const size_t entry =
        transfer.sram_base + (transfer.y_pad_0 + y) * transfer.sram_width() + transfer.x_pad_0;
    row(entry, Extent{(transfer.dram_base + y * transfer.x_stride) << shift,
                      uint64_t{transfer.x_size} << shift});
  }
}

// Carries out a LOAD of micro-ops, which must lie within `dram` and `uops`.
inline void load_uops(const Config& config, const Load& load, Dram dram, std::span<MicroOp> uops) {
  for (int64_t i = 0; i < load.sram_entries(); ++i) uops[load.sram_base + i] = {};
  for_each_row(config, load, [&](size_t entry, Extent row) {
    const std::byte* from = find_region(dram, row.address, row.size_bytes)->at(row.address);
    for (size_t x = 0; x < load.x_size; ++x) {
      uint32_t bits = 0;
      std::memcpy(&bits, from + x * sizeof bits, sizeof bits);
      uops[entry + x] = decode_uop(config, bits);
    }
  });
}

}  // namespace burnish::vta
