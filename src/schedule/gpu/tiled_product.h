// The loops that every product of matrices has, whatever multiplies its tiles:
//
//   block for each part of the `split` depth, matrix, and tile of `rows` by `columns`
//     for each step of `depth`
//       start to bring the tiles of a later step, into the oldest of `stages` slots
//       multiply this step's tiles
//     the writes; or with several parts, the totals for a second launch to add and write
#pragma once

#include <memory>

#include "schedule/gpu/cost.h"
#include "schedule/gpu/multiplier.h"
#include "schedule/gpu/product.h"

namespace burnish::gpu {

// One kind of Multiplier, with its own knobs.
struct Method {
  // What it needs for a tile of `rows` by `columns`, and for each element of the depth.
  struct Share {
    Knobs knobs;
    int64_t threads;
    int64_t registers;
    double instructions;
    int64_t shared_bytes = 0;
  };

  bool packs_depth_last;  // Otherwise weights have their columns last.
  std::vector<int64_t> depths;
  std::vector<Share> (*list)(int64_t rows, int64_t columns, const Gpu& gpu);
  int64_t (*threads)(const Knobs& knobs);
  std::unique_ptr<Multiplier> (*make)(const Knobs& knobs, const Tile& rows, const Tile& columns,
                                      const Var& thread, const Gpu& gpu);
};

// With ordinary multiply-adds, for numbers of four bytes.
const Method& thread_tiles();

std::vector<Choice> list_tiled(const Product& product, const Method& method, const Gpu& gpu);
ScheduledLoops apply_tiled(const Product& product, const Method& method, const Knobs& knobs,
                           const Gpu& gpu);

}  // namespace burnish::gpu
