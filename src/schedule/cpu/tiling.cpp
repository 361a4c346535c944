#include "schedule/cpu/tiling.h"

#include <algorithm>

#include "schedule/cpu/access.h"

namespace burnish::cpu {

TiledLoops tile_registers(Nest& nest, const Var& row_loop, const Var& vector_loop, Tile tile,
                          int64_t lanes) {
  // Long epilogues gain nothing from unrolling, and would make most of the code.
  constexpr double longest_unrolled_epilogue = 12;
  if (epilogue_cost(nest, vector_loop, lanes) > longest_unrolled_epilogue) nest.roll_epilogue();

  const Split rows = nest.split(row_loop, tile.rows, Tail::own_code);
  const Split columns = nest.split(vector_loop, tile.vectors * lanes, Tail::own_code);
  const Split vectors = nest.split(columns.inner, lanes);
  nest.move_innermost({rows.inner, vectors.outer, vectors.inner});
  nest.unroll(rows.inner);
  nest.unroll(vectors.outer);
  nest.vectorize(vectors.inner);
  return {rows.outer, columns.outer};
}

Var vectorize(Nest& nest, const Var& loop, int64_t lanes) {
  // With code of its own for the tail, whole vectors need no mask. A reduction has one tile for
  // both.
  const bool reduces = std::ranges::count(nest.reduction_loops(), loop) > 0;
  const Split vectors = nest.split(loop, lanes, reduces ? Tail::shorter : Tail::own_code);
  nest.move_innermost({vectors.inner});
  nest.vectorize(vectors.inner);
  return vectors.outer;
}

void share_out(Nest& nest, const std::vector<Var>& loops) {
  nest.move_outermost(loops);
  nest.parallelize(nest.fuse(loops));
}

std::vector<int64_t> balanced_sizes(int64_t extent, int64_t largest) {
  std::vector<int64_t> sizes;
  for (int64_t size = 1; size <= std::min(extent, largest); ++size)
    if (divide_up(extent, divide_up(extent, size)) == size) sizes.push_back(size);
  return sizes;
}

}  // namespace burnish::cpu
