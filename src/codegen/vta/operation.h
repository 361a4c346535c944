// An instruction on its way to its place in a program: with no tokens yet, and with its micro-ops
// beside it.
#pragma once

#include <vector>

#include "runtime/vta/isa.h"

namespace burnish::vta {

struct Operation {
  Instruction instruction;
  std::vector<MicroOp> uops;
};

using Operations = std::vector<Operation>;

// Entries of a scratchpad, among which are all that one operand touches.
struct Footprint {
  Memory scratchpad;  // inp, wgt or acc.
  int64_t first;
  int64_t end;
  bool is_written;

  bool overlaps(const Footprint& other) const {
    return scratchpad == other.scratchpad && first < other.end && other.first < end;
  }
};

std::vector<Footprint> footprints_of(const Operation& operation);

}  // namespace burnish::vta
