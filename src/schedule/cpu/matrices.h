// A contraction seen as a product of two matrices, each cut into `side` by `side` blocks. The rows
// of a block are every `side`th, so that a tile is a few neighbours. Each tap of a window has its
// channels cut apart from the others'.
#pragma once

#include "schedule/cpu/transformed.h"

namespace burnish::cpu {

class Matrices {
 public:
  // Nothing, if the blocks would be too small to pay for a copy, or would cut vectors.
  static std::optional<Matrices> find(const Kernel& kernel, int64_t side, int64_t lanes);

  // The sizes of one block.
  Index tiles() const { return ceil_div(product(extents_of(form_.rows)), side_); }
  Index channels() const { return floor_div(product(extents_of(form_.depth)), side_); }
  Index columns() const { return ceil_div(form_.column.extent(), side_); }

  // A term is numbered by its block, then by its taps, and then by its channel. Rows and columns
  // beyond the last repeat it.
  Expr input(const Index& tile, const Index& within, const Index& term) const;
  Expr weight(const Index& term, const Index& column) const;
  // The kernel's own writes for one `total`.
  Writes writes(const Index& tile, const Index& within, const Index& column,
                const Expr& total) const;

  // For `points` products of blocks. The cycles are the transforms' own.
  TransformedSizes sizes(int64_t points, double input_cycles, double result_cycles,
                         const Target& target) const;

 private:
  Matrices(Stage stage, Contraction form, int64_t side)
      : stage_(std::move(stage)), form_(std::move(form)), side_(side) {}

  Substitution row_at(const Index& tile, const Index& within) const;
  Substitution term_at(const Index& term) const;

  Stage stage_;
  Contraction form_;
  int64_t side_;
};

}  // namespace burnish::cpu
