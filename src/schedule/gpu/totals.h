// A reduction's running totals in a thread's registers, and the folding of several threads' into
// one.
#pragma once

#include "schedule/gpu/loops.h"

namespace burnish::gpu {

// Threads whose numbers differ only in the bits from `first` up to `end`, both powers of two.
struct Partners {
  int64_t first;
  int64_t end;
};

// Leaves in each of the partners the fold of all their `totals`, which are one tuple. Within a warp
// that takes shuffles, and beyond it shared memory. Every thread of the block must come here.
Stmt fold_partners(Reducer reducer, const std::vector<Load>& totals, const Var& thread,
                   Partners partners);

// What that takes of shared memory for each thread.
int64_t folding_bytes(const Reduction& reduction, Partners partners, const Gpu& gpu);

class Totals {
 public:
  // `count` tuples.
  explicit Totals(const Reduction& reduction, int64_t count = 1);

  std::vector<Load> places(const Index& which = 0) const;
  Exprs values(const Index& which = 0) const;
  // Takes in the reduction's sources at `at`.
  Stmt add(const Substitution& at, const Index& which = 0) const;
  // Starts them, and then runs `body`.
  Stmt around(const Stmt& body) const;

 private:
  const Reduction& reduction_;
  std::vector<Buffer> buffers_;
};

}  // namespace burnish::gpu
