// For the families whose loops are made of small kernels, each run by one thread and scheduled by
// the family that suits it. Piece i has the knobs "i.knob", and "i.family" is that family's
// version.
#pragma once

#include <span>

#include "schedule/family.h"

namespace burnish::cpu {

// An axis, in blocks of which the last may be shorter.
struct Blocks {
  Blocks(const Index& extent, int64_t most);

  Var counter;
  Index start;
  Index size;              // If it varies, it is a symbol while the pieces are scheduled.
  Substitution last_size;  // That symbol's value.
};

// A few schedules for each piece, the more the costlier it is, in every combination. The cycles are
// for one run of each. If `weights_stay`, they are used so often that prefetching them is no help.
std::vector<Choice> list_pieces(std::span<const Kernel> pieces, bool weights_stay,
                                const Target& target);

ScheduledLoops apply_piece(const Kernel& piece, size_t number, const Knobs& knobs,
                           const Target& target);

// For a piece that has nothing to choose.
Stmt apply_plain_piece(const Stage& stage, const Target& target);

// Runs `body` at every point of `axes`, which the threads divide.
Stmt share_out(const std::vector<Var>& axes, const Stmt& body);

}  // namespace burnish::cpu
