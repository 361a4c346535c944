// How the lanes of a vector loop meet memory.
#pragma once

#include <optional>
#include <vector>

#include "ir/expr.h"

namespace burnish {

// Lane i is at `base + offsets[i]`, and `offsets[0]` is 0.
struct LanePattern {
  Index base;
  std::vector<int64_t> offsets;

  bool is_uniform() const;
  bool is_contiguous() const;
  // The lowest offsets of the fewest vectors that, loaded whole, hold all of the first `lanes`
  // lanes.
  std::vector<int64_t> covering_vectors(size_t lanes) const;
};

// Nothing, if how far apart the lanes are is known only at run time.
std::optional<LanePattern> lane_pattern(const Index& position, const Var& lane);

// Whether the lanes are one aligned piece of one block of a blocked buffer. All of them then exist
// if any does.
bool is_within_block(const Buffer& buffer, const Indices& indices, const Var& lane);

// Whether the lanes lie side by side, from a multiple of their number on.
bool is_whole_vector(const Load& access, const Var& lane);

bool depends_on(const Expr& x, const Var& var);

// Whether the lanes may take different arms of a guard in `x`, or look up different places.
bool lanes_part(const Expr& x, const Var& lane);

}  // namespace burnish
