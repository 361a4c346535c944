#include "codegen/vta/reuse.h"

#include <algorithm>
#include <optional>

namespace burnish::vta {
namespace {

// Where `part` starts in `whole`, which gets it at its end if need be and if there is room.
std::optional<uint32_t> find_or_append(std::vector<MicroOp>& whole,
                                       const std::vector<MicroOp>& part, size_t room) {
  const size_t start = std::ranges::search(whole, part).begin() - whole.begin();
  if (start + part.size() > room) return std::nullopt;
  if (start == whole.size()) whole.insert(whole.end(), part.begin(), part.end());
  return start;
}

Nest* nest_in(Instruction& instruction) {
  if (auto* gemm = std::get_if<Gemm>(&instruction.op)) return &gemm->nest;
  auto* alu = std::get_if<Alu>(&instruction.op);
  return alu ? &alu->nest : nullptr;
}

}  // namespace

void drop_repeated_loads(Operations& operations) {
  using Resident = std::pair<Load, Footprint>;
  std::vector<Resident> resident;
  Operations kept;
  for (Operation& operation : operations) {
    const auto* load = std::get_if<Load>(&operation.instruction.op);
    if (load && std::ranges::count(resident, *load, &Resident::first) > 0) continue;
    for (const Footprint& footprint : footprints_of(operation)) {
      if (!footprint.is_written) continue;
      std::erase_if(resident, [&](const Resident& one) { return one.second.overlaps(footprint); });
      if (load) resident.emplace_back(*load, footprint);
    }
    kept.push_back(std::move(operation));
  }
  operations = std::move(kept);
}

std::vector<MicroOp> place_micro_ops(Operations& operations, const Config& config) {
  const size_t room = std::min<size_t>(config.depth(Memory::uop), most_size);
  std::vector<MicroOp> all;
  Operations placed;
  for (auto next = operations.begin(); next != operations.end();) {
    const size_t load = placed.size();
    placed.emplace_back();
    std::vector<MicroOp> page;
    for (; next != operations.end(); placed.push_back(std::move(*next++))) {
      Nest* nest = nest_in(next->instruction);
      if (!nest) continue;
      ensure(next->uops.size() <= room, "an instruction's micro-ops fit their scratchpad");
      const std::optional<uint32_t> start = find_or_append(page, next->uops, room);
      if (!start) break;
      nest->uop_begin = *start;
      nest->uop_end = *start + next->uops.size();
    }
    const auto count = static_cast<uint32_t>(page.size());
    placed[load].instruction.op = Load{{.memory = Memory::uop,
                                        .dram_base = find_or_append(all, page, SIZE_MAX).value(),
                                        .y_size = 1,
                                        .x_size = count,
                                        .x_stride = count}};
  }
  operations = std::move(placed);
  return all;
}

}  // namespace burnish::vta
