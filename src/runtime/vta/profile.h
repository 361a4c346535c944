// What a program did, and when.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/vta/isa.h"

namespace burnish::vta {

struct Counters {
  int64_t cycles = 0;  // From the start until FINISH, and all before it, have ended.
  int64_t instructions = 0;
  int64_t gemm_steps = 0;  // Those that multiply. Each is one cycle, and so are the next two.
  int64_t reset_steps = 0;
  int64_t alu_steps = 0;
  std::array<int64_t, all_memories.size()> bytes{};  // To or from DRAM, by Memory.
  std::array<int64_t, all_modules.size()> busy{};    // Cycles with an instruction, by Module.

  bool operator==(const Counters& other) const = default;
  Counters& operator+=(const Counters& other);

  int64_t bytes_written() const { return bytes[static_cast<int>(Memory::out)]; }
  int64_t bytes_read() const;  // Without the instructions, which are 16 bytes each.
};

// The cycles [begin, end) of one instruction, without its wait for tokens. GEMMs and ALUs that
// follow each other overlap by the depth of the pipeline.
struct Interval {
  Module module;
  int64_t begin = 0;
  int64_t end = 0;

  bool operator==(const Interval& other) const = default;
};

struct Profile {
  Counters counters;
  std::vector<Interval> timeline;  // One for each instruction, in the program's order.
};

Profile make_profile(const Config& config, std::span<const Instruction> program,
                     std::vector<Interval> timeline);

// The instructions' numbers. Each comes after all that it waited for.
std::vector<uint32_t> in_order_of_beginning(const Profile& profile);

}  // namespace burnish::vta
