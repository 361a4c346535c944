// Random legal programs, with what they must compute.
#pragma once

#include <utility>
#include <vector>

#include "runtime/vta/isa.h"

namespace burnish::vta {

struct RandomProgram {
  using Pair = std::pair<int, int>;  // An instruction, and a later one of another module.

  std::vector<Instruction> instructions;
  std::vector<int8_t> before;  // DRAM. By the end, every bit of every accumulator is stored.
  std::vector<int8_t> after;
  std::vector<Pair> tokens;
  std::vector<Pair> conflicts;  // They use one place, and one of them writes it.
};

RandomProgram random_program(const Config& config, int length, uint32_t seed);

}  // namespace burnish::vta
