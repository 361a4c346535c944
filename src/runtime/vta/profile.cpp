#include "runtime/vta/profile.h"

#include <algorithm>
#include <numeric>

namespace burnish::vta {

Counters& Counters::operator+=(const Counters& other) {
  cycles += other.cycles;
  instructions += other.instructions;
  gemm_steps += other.gemm_steps;
  reset_steps += other.reset_steps;
  alu_steps += other.alu_steps;
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] += other.bytes[i];
  for (size_t i = 0; i < busy.size(); ++i) busy[i] += other.busy[i];
  return *this;
}

int64_t Counters::bytes_read() const {
  return std::accumulate(bytes.begin(), bytes.end(), int64_t{0}) - bytes_written();
}

Profile make_profile(const Config& config, std::span<const Instruction> program,
                     std::vector<Interval> timeline) {
  Counters counters{.instructions = std::ssize(program)};
  for (const Instruction& instruction : program) {
    if (const Transfer* transfer = instruction.transfer()) {
      counters.bytes[static_cast<int>(transfer->memory)] +=
          transfer->dram_entries() * config.entry_bytes(transfer->memory);
    } else if (const Gemm* gemm = std::get_if<Gemm>(&instruction.op)) {
      (gemm->reset ? counters.reset_steps : counters.gemm_steps) += gemm->nest.steps();
    } else if (const Alu* alu = std::get_if<Alu>(&instruction.op)) {
      counters.alu_steps += alu->nest.steps();
    }
  }

  std::array<int64_t, all_modules.size()> counted_to{};
  for (const Interval& interval : timeline) {
    const int module = static_cast<int>(interval.module);
    counters.busy[module] += interval.end - std::max(interval.begin, counted_to[module]);
    counted_to[module] = interval.end;
    counters.cycles = std::max(counters.cycles, interval.end);
  }
  return {counters, std::move(timeline)};
}

std::vector<uint32_t> in_order_of_beginning(const Profile& profile) {
  std::vector<uint32_t> order(profile.timeline.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t i) { return profile.timeline[i].begin; });
  return order;
}

}  // namespace burnish::vta
