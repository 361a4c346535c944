#include "codegen/vta/operation.h"

#include <algorithm>

namespace burnish::vta {

std::vector<Footprint> footprints_of(const Operation& operation) {
  const Instruction& instruction = operation.instruction;
  if (const Transfer* transfer = instruction.transfer()) {
    const Memory memory = transfer->memory;
    if (memory == Memory::uop) return {};
    return {{memory == Memory::inp || memory == Memory::wgt ? memory : Memory::acc,
             transfer->sram_base, transfer->sram_base + transfer->sram_entries(),
             /*is_written=*/memory != Memory::out}};
  }
  const Nest* nest = instruction.nest();
  if (!nest) return {};

  std::vector<Footprint> footprints;
  const auto add = [&](Memory scratchpad, uint32_t MicroOp::* index, uint32_t Loop::* stride) {
    const auto [first, last] = std::ranges::minmax(operation.uops, {}, index);
    const int64_t reach = int64_t{nest->outer.count - 1} * (nest->outer.*stride) +
                          int64_t{nest->inner.count - 1} * (nest->inner.*stride);
    footprints.push_back(
        {scratchpad, first.*index, last.*index + reach + 1, /*is_written=*/index == &MicroOp::dst});
  };
  add(Memory::acc, &MicroOp::dst, &Loop::dst);
  if (const auto* gemm = std::get_if<Gemm>(&instruction.op); gemm && !gemm->reset) {
    add(Memory::inp, &MicroOp::src, &Loop::src);
    add(Memory::wgt, &MicroOp::wgt, &Loop::wgt);
  }
  if (const auto* alu = std::get_if<Alu>(&instruction.op); alu && !alu->use_imm)
    add(Memory::acc, &MicroOp::src, &Loop::src);
  return footprints;
}

}  // namespace burnish::vta
