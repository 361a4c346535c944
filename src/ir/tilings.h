// The sizes of tile worth trying for a kernel of several stages, and whether it is worth having.
#pragma once

#include "ir/strands.h"
#include "target/target.h"

namespace burnish {

struct Tiling {
  static constexpr int64_t whole = 0;

  std::vector<int64_t> sizes;  // For each strand, in points of the last stage.
  int64_t tiles;               // At the typical sizes, as are the estimates.
  // On the busiest thread: for the arithmetic, and for the data that tiles pass on or read again.
  double work_cycles;
  double traffic_cycles;

  double cycles() const { return work_cycles + traffic_cycles; }
};

// The best first. They depend on the buffers' shapes, and not on their layouts.
std::vector<Tiling> list_tilings(const Kernel& kernel, const std::vector<Strand>& strands,
                                 const Target& target);

// The same estimate for the stages as kernels of their own.
double cycles_apart(const Kernel& kernel, const Target& target);

}  // namespace burnish
