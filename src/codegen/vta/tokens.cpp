// A module runs its own instructions in order. So an instruction need wait only for the last one in
// each neighbour that it conflicts with, and not even for that if an earlier one in its own module
// has waited as long. Those that push then come in the order of those that pop, which is all that
// a queue of nameless tokens needs. Every wait is for an earlier instruction, so none deadlocks.
#include "codegen/vta/tokens.h"

#include <algorithm>
#include <map>

namespace burnish::vta {
namespace {

// For each module, the number of an operation, counted from 1.
using Latest = std::array<size_t, all_modules.size()>;

struct Uses {
  Latest any{};
  Latest writes{};
};

size_t number_of(Module module) { return static_cast<size_t>(module); }

void order(Instruction& earlier, Instruction& later) {
  const bool is_forward = earlier.module() < later.module();
  (is_forward ? earlier.tokens.push_next : earlier.tokens.push_prev) = true;
  (is_forward ? later.tokens.pop_prev : later.tokens.pop_next) = true;
}

}  // namespace

void insert_tokens(Operations& operations, const Config& config) {
  std::map<Memory, std::vector<Uses>> scratchpads;
  for (const Memory memory : {Memory::inp, Memory::wgt, Memory::acc})
    scratchpads[memory].resize(config.depth(memory));
  std::array<Latest, all_modules.size()> awaited{};
  Latest issued{};

  for (size_t number = 1; number <= operations.size(); ++number) {
    Operation& operation = operations[number - 1];
    const size_t own = number_of(operation.instruction.module());
    Latest needed{};
    for (const auto& [scratchpad, first, end, is_written] : footprints_of(operation)) {
      for (Uses& entry : std::span(scratchpads.at(scratchpad)).subspan(first, end - first)) {
        const Latest& conflicts = is_written ? entry.any : entry.writes;
        for (size_t i = 0; i < needed.size(); ++i) needed[i] = std::max(needed[i], conflicts[i]);
        entry.any[own] = number;
        if (is_written) entry.writes[own] = number;
      }
    }
    if (number == operations.size())
      needed[number_of(Module::store)] = issued[number_of(Module::store)];
    for (size_t other = 0; other < needed.size(); ++other) {
      if (other == own || needed[other] <= awaited[own][other]) continue;
      order(operations[needed[other] - 1].instruction, operation.instruction);
      awaited[own][other] = needed[other];
    }
    issued[own] = number;
  }
}

}  // namespace burnish::vta
