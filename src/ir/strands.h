// The directions in which a kernel of several stages can be cut into tiles that need nothing of one
// another: the rows of an image, its channels, the heads of an attention.
#pragma once

#include "ir/kernel.h"

namespace burnish {

struct Strand {
  // Point p of the next stage reads this stage from `stride * p + first` to `stride * p + last`.
  struct Link {
    Var axis;
    int64_t stride = 1;
    int64_t first = 0;
    int64_t last = 0;
  };

  std::vector<Link> links;     // For each stage.
  bool is_blocked = false;     // Some buffer has it in vectors, which a tile must not cut.
  bool moves_weights = false;  // Those of a reduction, which are packed for tiles of one size.

  const Index& extent() const { return links.back().axis.extent(); }
  // Whether the tiles of the next stage, between them, read each point of this one once.
  bool is_exact(size_t stage) const;
  // The points of each stage that a tile of `size` points of the last one needs.
  std::vector<int64_t> reach(int64_t size) const;
};

// In the order of the last stage's axes, but those that are blocked last.
std::vector<Strand> find_strands(const Kernel& kernel);

// What the stages write for one another alone.
std::vector<Buffer> private_buffers(const Kernel& kernel);

// What a stage reads, and then the places that it writes.
std::vector<Load> accesses_of(const Stage& stage);

}  // namespace burnish
