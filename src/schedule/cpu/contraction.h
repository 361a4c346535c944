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
  bool is_packable;        // The vectors are constant.
  bool is_copied = false;  // They are not, and lie badly, so each tile of columns is gathered once.
  int instructions = 1;    // For a term. More, where it is no product.
};

// In terms of the axes of the kernel's stage.
std::optional<Contraction> find_contraction(const Kernel& kernel, int64_t lanes);

// The cheapest way to take one of the reduction's `operands` as the vectors, if any is worth a
// tile. All the others are then the same for a whole vector, and the largest is the scalars.
std::optional<Contraction> arrange_operands(const Kernel& kernel, const std::vector<Load>& operands,
                                            int64_t lanes);

// The `list` and `apply` of a family, for a kernel of this form. Neither looks into the terms.
std::vector<Choice> list_tilings_of(const Contraction& form, const Kernel& kernel,
                                    const Target& target);
ScheduledLoops apply_tiling(const Contraction& form, const Kernel& kernel, const Knobs& knobs,
                            const Target& target);

// The target as a register tile of these operands finds it.
Target seen_by(const Contraction& form, Target target);

// The tiles worth trying for a result of `rows` by `vectors`: those that fit the registers and do
// not leave most of them empty. Where the rows are symbolic, a last tile costs as much as a whole
// one, so tiles are short.
std::vector<Tile> list_tiles(int64_t rows, int64_t vectors, bool is_symbolic, const Target& target);

// The cycles for one term of every element of such a result, with the operands in the first cache.
double cycles_per_term(int64_t rows, int64_t vectors, Tile tile, const Target& target);

}  // namespace burnish::cpu
