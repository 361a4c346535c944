// How a model runs with no runtime: on one thread, through NAME_run, in one arena that the caller
// supplies. codegen/header.cpp has the declarations that its users read.
#pragma once

#include <cstdint>

#include "ir/program.h"

namespace burnish {

// What NAME_run returns. Users' programs hold these numbers.
enum class RunStatus : uint8_t { ok, arena_too_small, bad_sizes, bad_data };

// Offsets from the arena's first aligned byte. All of these are stored there, in this order and
// after abi::broken_requirement, so that the outputs' shapes outlive the call. What the data sizes
// lies beyond `end`.
struct ArenaLayout {
  explicit ArenaLayout(const Program& program);

  Index end;
  Index arena;
  Index scratch;
  Indices outputs;
  Indices dims;  // As abi::Resolve gives them.
};

}  // namespace burnish
