// What the contraction family shares with those that build on it.
#pragma once

#include <optional>

#include "schedule/cpu/tiling.h"
#include "schedule/family.h"

namespace burnish::cpu {

// result[batch..., rows..., column] = sum over depth... of
//     scalars[batch..., rows..., depth...] * vectors[batch..., depth..., column]
struct Contraction {
  Load scalars;
  Load vectors;
  std::vector<Var> batch;
  std::vector<Var> rows;
  Var column;
  std::vector<Var> depth;
  // How many consecutive columns share their scalars. Fewer than all in a grouped convolution.
  int64_t group_columns;
  bool is_packable;  // The vectors are constant.
};

// In terms of the axes of the kernel's stage.
std::optional<Contraction> find_contraction(const Kernel& kernel, int64_t lanes);

// The tiles worth trying for a result of `rows` by `vectors`: those that fit the registers and do
// not leave most of them empty. Where the rows are symbolic, a last tile costs as much as a whole
// one, so tiles are short.
std::vector<Tile> list_tiles(int64_t rows, int64_t vectors, bool is_symbolic, const Target& target);

// The cycles for one term of every element of such a result, with the operands in the first cache.
double cycles_per_term(int64_t rows, int64_t vectors, Tile tile, const Target& target);

// The cycles to bring `bytes` to a core from a working set of `footprint` bytes, where the
// arithmetic cannot hide them.
double cycles_to_fetch(double bytes, double footprint, const Target& target);

// The same for weights, which the rest of the model has pushed out of the caches since their last
// use.
double cycles_to_stream(double bytes, double busy_cycles, bool prefetches);

}  // namespace burnish::cpu
