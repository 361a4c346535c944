#pragma once

#include <vector>

#include "ir/program.h"

namespace burnish {

// A buffer of bytes, and the first and last moments at which it matters.
struct Lifetime {
  Buffer buffer;
  size_t first;
  size_t last;
  bool is_in_slot;
};

// Gives the host program its regions. Those that are never alive together share memory. `lifetimes`
// are in order of birth.
void plan_memory(const std::vector<Lifetime>& lifetimes, HostProgram& host);

}  // namespace burnish
