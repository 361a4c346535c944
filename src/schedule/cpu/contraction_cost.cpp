// The analytic model of a register-tiled product. Its constants are round figures for server cores;
// they only have to put good schedules before bad ones.
#include <algorithm>

#include "schedule/cpu/contraction.h"

namespace burnish::cpu {
namespace {

constexpr double fma_latency = 4;
constexpr double instructions_per_cycle = 4;

double tile_cycles(int64_t rows, int64_t vectors, const Target& target) {
  if (rows == 0 || vectors == 0) return 0;
  const auto fmas = static_cast<double>(rows * vectors),
             loads = static_cast<double>(rows + vectors);
  const double bound = std::max({fmas / target.fmas_per_cycle, loads / target.loads_per_cycle,
                                 (fmas + loads + 2) / instructions_per_cycle, fma_latency});
  // Near a tie, the lesser demands still cost something.
  return bound + 0.1 * (loads + 2);
}

}  // namespace

std::vector<Tile> list_tiles(int64_t rows, int64_t vectors, bool is_symbolic,
                             const Target& target) {
  constexpr int64_t most_vectors = 6;
  const int64_t most_rows = is_symbolic ? (vectors > 1 ? 6 : 8) : 14;
  std::vector<Tile> tiles;
  double least = 0;
  for (int64_t v = 1; v <= std::min(vectors, rows == 1 ? 8 : most_vectors); ++v) {
    // Besides the totals, one row of vectors and one broadcast scalar are live.
    const int64_t fitting = std::min(most_rows, (target.vector_registers - v - 1) / v);
    for (const int64_t r : balanced_sizes(rows, fitting)) {
      tiles.push_back({r, v});
      const double cycles = cycles_per_term(rows, vectors, tiles.back(), target);
      least = tiles.size() == 1 ? cycles : std::min(least, cycles);
    }
  }
  std::erase_if(tiles, [&](Tile tile) {
    return cycles_per_term(rows, vectors, tile, target) > 1.12 * least;
  });
  return tiles;
}

double cycles_per_term(int64_t rows, int64_t vectors, Tile tile, const Target& target) {
  const auto column_of_tiles = [&](int64_t width) {
    const int64_t full = rows / tile.rows;
    return static_cast<double>(full) * tile_cycles(tile.rows, width, target) +
           tile_cycles(rows % tile.rows, width, target);
  };
  const int64_t full = vectors / tile.vectors;
  return static_cast<double>(full) * column_of_tiles(tile.vectors) +
         column_of_tiles(vectors % tile.vectors);
}

}  // namespace burnish::cpu
