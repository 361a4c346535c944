// The steps that several families share.
#pragma once

#include "schedule/nest.h"
#include "target/traffic.h"

namespace burnish::cpu {

// A tile of `rows` by `vectors` totals, which stay in registers while the reduction runs.
struct Tile {
  int64_t rows;
  int64_t vectors;

  int64_t size() const { return rows * vectors; }
};

struct TiledLoops {
  Var row_tiles;
  Var vector_tiles;
};

// Cuts a tile out of two spatial loops, and moves it inside all the others.
TiledLoops tile_registers(Nest& nest, const Var& row_loop, const Var& vector_loop, Tile tile,
                          int64_t lanes);

// Makes the innermost loop a vector cut from `loop`, and returns the loop over the vectors.
Var vectorize(Nest& nest, const Var& loop, int64_t lanes);

// Puts `loops` outermost, in this order, and divides them among the threads.
void share_out(Nest& nest, const std::vector<Var>& loops);

// The sizes of tile worth trying along an axis of `extent`: for each number of tiles, the smallest
// size that gives it.
std::vector<int64_t> balanced_sizes(int64_t extent, int64_t largest);

}  // namespace burnish::cpu
