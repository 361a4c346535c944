// A product of two tiles of halves on tensor cores, in which each warp has a tile of results.
#pragma once

#include <optional>

#include "schedule/gpu/multiplier.h"
#include "schedule/gpu/tile.h"

namespace burnish::gpu {

// What ldmatrix reads at once is this many halves each way. A warp's tile, and the depth, are
// multiples of it.
inline constexpr int64_t fragment_side = 16;

// The half that `x` widens, if that is all it does.
std::optional<Expr> as_widened_half(const Expr& x);

class WarpTile : public Multiplier {
 public:
  // A warp has `own_rows` by `own_columns` results, and neighbouring warps have the same rows. An
  // element of `rows` is the sum of what `parts` neighbouring slots hold.
  WarpTile(Tile rows, Tile columns, int64_t own_rows, int64_t own_columns, const Var& thread,
           int64_t parts = 1);

  Counts counts() const override { return {2 * down_, 2 * across_, 2}; }
  Index row(const Index& i) const override;
  Index column(const Index& j) const override;
  const Buffer& totals() const override { return totals_; }
  Load total(const Index& i, const Index& j) const override;
  Stmt multiply(const Index& slot) const override;

  // For each element of the depth.
  static double count_instructions(int64_t own_rows, int64_t own_columns, const Gpu& gpu);

 private:
  Stmt load_fragment(const Load& to, const Tile& tile, const Index& slot, const Index& outer,
                     const Index& depth) const;

  Tile rows_;
  Tile columns_;
  int64_t down_;  // In pieces, as is the next.
  int64_t across_;
  int64_t parts_;
  Index lane_;
  Buffer totals_;
  Index first_row_;
  Index first_column_;
};

}  // namespace burnish::gpu
