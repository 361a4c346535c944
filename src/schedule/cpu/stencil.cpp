// Every operand is loaded as a vector, so there is little arithmetic for each load. The tile exists
// to hide the latency of the totals, and to let neighbouring windows share their loads.
//
//   rows      results side by side along the innermost other axis
//   vectors   vectors of results
//   unroll    how many of the window's loops are unrolled, from the innermost
#include <algorithm>

#include "schedule/cpu/access.h"
#include "schedule/cpu/contraction.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/tiling.h"

namespace burnish::cpu {
namespace {

struct Stencil {
  Nest nest;
  VectorLoop vector;
  Var row;
  std::vector<Var> window;
};

Stencil analyse(const Kernel& kernel, int64_t lanes) {
  Nest nest(kernel.stages[0]);
  std::vector<Var> others = merge_contiguous(nest, nest.spatial_loops());
  VectorLoop vector = choose_vector_loop(kernel, nest, others, lanes);
  std::erase(others, vector.loop);
  if (others.empty()) others.push_back(nest.add_unit_loop());
  const Var row = in_memory_order(nest, others, written_places(nest).at(0)).back();
  std::vector<Var> window = nest.reduction_loops();
  return {std::move(nest), vector, row, std::move(window)};
}

// The terms in the last `count` loops of the window, or 0 if that is not known.
int64_t unrolled_terms(const Stencil& stencil, size_t count) {
  const auto sizes = to_sizes(extents_of(std::span(stencil.window).last(count)));
  return sizes ? product(to_shape(*sizes)).constant() : 0;
}

}  // namespace

std::vector<Choice> list_stencils(const Kernel& kernel, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  if (!reduction_of(kernel.stages[0].writes) || find_contraction(kernel, lanes)) return {};
  const Stencil stencil = analyse(kernel, lanes);
  const Nest& nest = stencil.nest;
  const int64_t width = typical_extent(nest, stencil.row);
  const int64_t vector_count = divide_up(typical_extent(nest, stencil.vector.loop), lanes);
  const int64_t terms = typical_extent(nest, stencil.window);
  // Each result holds a total, and an element that the next tap of its neighbour will use.
  const int64_t most_results = target.vector_registers / 2 - 2;
  constexpr int64_t most_unrolled = 160;

  std::vector<Choice> choices;
  for (const int64_t rows : balanced_sizes(width, most_results)) {
    for (const int64_t vectors :
         balanced_sizes(vector_count, width < 4 ? std::min<int64_t>(8, most_results / rows) : 1)) {
      const Tile tile{rows, vectors};
      for (size_t unroll = 0; unroll <= stencil.window.size(); ++unroll) {
        const int64_t unrolled = unrolled_terms(stencil, unroll);
        if (unroll > 0 && (unrolled == 0 || unrolled * tile.size() > most_unrolled)) break;
        const auto size = static_cast<double>(tile.size());
        const double latency = std::max(1.0, 4 * target.fmas_per_cycle / size);
        const double loading = unroll == 0 ? 1 : 0.6;
        const double overhead =
            (1.0 / static_cast<double>(unrolled) + 12.0 / static_cast<double>(terms)) / size;
        const double tail = width % rows == 0 ? 0 : 0.03;
        const int64_t units = typical_extent(nest, nest.spatial_loops()) / width /
                              typical_extent(nest, stencil.vector.loop) *
                              divide_up(vector_count, vectors);
        choices.push_back({{{"rows", rows}, {"vectors", vectors}, {"unroll", unroll}},
                           stencil.vector.cost * (latency * loading + overhead + tail) *
                               busiest_share(units, target.threads)});
      }
    }
  }
  return choices;
}

ScheduledLoops apply_stencil(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  auto [nest, vector, row, window] = analyse(kernel, lanes);
  const std::vector<Load> constants = packable_along(kernel, nest, vector.loop);

  std::vector<Var> loops = nest.spatial_loops();
  const TiledLoops tiles =
      tile_registers(nest, row, vector.loop, {knobs.at("rows"), knobs.at("vectors")}, lanes);
  for (const Var& loop : std::span(window).last(knobs.at("unroll"))) nest.unroll(loop);
  std::ranges::replace(loops, row, tiles.row_tiles);
  std::ranges::replace(loops, vector.loop, tiles.vector_tiles);
  loops = in_memory_order(nest, loops, written_places(nest).at(0));
  nest.move_outermost(loops);

  ScheduledLoops result;
  for (const Load& read : constants) result.packings.push_back(nest.pack(read.buffer));
  // The innermost loop stays serial if the others give the threads enough to share.
  const std::vector<Var> outer(loops.begin(), loops.end() - 1);
  share_out(nest, typical_extent(nest, outer) >= int64_t{8} * target.threads ? outer : loops);
  result.body = nest.lower();
  return result;
}

}  // namespace burnish::cpu
