// A product of two tiles by ordinary multiply-adds, in which each thread has a small tile of
// results.
#pragma once

#include "schedule/gpu/multiplier.h"
#include "schedule/gpu/tile.h"

namespace burnish::gpu {

// A thread's `count` rows of a tile, or columns. It is number `position` of those that share them
// out.
struct Side {
  Tile tile;
  Index position;
  int64_t count;

  // Those that it reads as one, which are neighbours.
  int64_t lanes() const;
  // Where in the tile its row `i` is. Neighbouring threads have neighbouring runs of lanes.
  Index place(const Index& i) const;
};

class ThreadTile : public Multiplier {
 public:
  ThreadTile(Side rows, Side columns, const Gpu& gpu);

  Counts counts() const override { return {rows_.count, columns_.count, columns_.lanes()}; }
  Index row(const Index& i) const override { return rows_.place(i); }
  Index column(const Index& j) const override { return columns_.place(j); }
  const Buffer& totals() const override { return totals_; }
  Load total(const Index& i, const Index& j) const override { return {totals_, {i, j}}; }
  Stmt multiply(const Index& slot) const override;

  // For each element of the depth.
  static double count_instructions(int64_t rows, int64_t columns, const Gpu& gpu);

 private:
  Side rows_;
  Side columns_;
  Buffer totals_;
  LoopKind over_depth_;
};

}  // namespace burnish::gpu
