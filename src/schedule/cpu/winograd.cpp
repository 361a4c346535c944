// The loops of a Winograd convolution, outermost first:
//
//   parallel block of tiles, part of the columns    `block` tiles; `parts` parts
//     transform the block's inputs                  into scratch
//     for column tile in the part                   `vectors` vectors wide
//       for point
//         product of the inputs and the weights     `rows` by `vectors` totals at a time, into
//         scratch
//       transform the products, and write
//
// Nothing but the weights and the image itself leaves the second cache. `results` is the m of
// F(m, r), and `prefetch` is as in a contraction.
#include <algorithm>
#include <set>

#include "schedule/cpu/access.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/winograd_stages.h"

namespace burnish::cpu {
namespace {

// Two axes multiply their errors, so only one may have the most points.
std::optional<std::vector<MinimalFilter>> make_filters(const Sliding& sliding, int64_t results) {
  std::vector<MinimalFilter> filters;
  for (const Sliding::Axis& axis : sliding.axes) {
    const int64_t taps = axis.tap.extent().constant();
    if (!MinimalFilter::exists(results, taps)) return std::nullopt;
    if (filters.emplace_back(results, taps).points() > 6 && sliding.axes.size() > 1)
      return std::nullopt;
  }
  return filters;
}

struct Sizes {
  int64_t tiles, points, results, channels, vectors;
  double epilogue;
};

double estimate(const Sizes& sizes, Tile tile, int64_t block, int64_t parts, bool prefetch,
                const Target& target) {
  const auto real = [](int64_t n) { return static_cast<double>(n); };
  const int64_t blocks = divide_up(sizes.tiles, block),
                column_tiles = divide_up(sizes.vectors, tile.vectors);
  const double vector_bytes = target.vector_bits / 8.0, points = real(sizes.points),
               channels = real(sizes.channels);
  const double row_tiles = real(divide_up(sizes.tiles, tile.rows));
  // A transform takes about five instructions for each point, loads and stores included.
  const double transform = 5 * points / std::min(target.fmas_per_cycle, 1.5);
  const double busy =
      points * channels * cycles_per_term(sizes.tiles, sizes.vectors, tile, target) +
      points * row_tiles * real(column_tiles) * (20 + real(tile.size()) + 0.2 * channels) +
      real(sizes.tiles * parts) * channels * 4 / vector_bytes * transform +
      real(sizes.tiles * sizes.vectors) * (transform + real(sizes.results) * sizes.epilogue);

  const double weight_bytes = points * channels * real(column_tiles * tile.vectors) * vector_bytes;
  const double piece = channels * real(tile.vectors) * vector_bytes;
  const double inputs = points * real(block) * channels * 4,
               products = points * real(block * tile.vectors) * vector_bytes;
  const double in_column_tile = inputs + products + points * piece / 2;
  const double memory = cycles_to_fetch(weight_bytes * (row_tiles - real(blocks)),
                                        piece + real(tile.rows) * channels * 4, target) +
                        cycles_to_fetch(weight_bytes * real(blocks - 1),
                                        weight_bytes / real(parts) + inputs + products, target) *
                            (prefetch ? 0.4 : 1) +
                        cycles_to_fetch((inputs + 2 * products) * real(blocks * column_tiles),
                                        in_column_tile, target);

  const int64_t widest_part =
      std::min(divide_up(column_tiles, parts) * tile.vectors, sizes.vectors);
  const double share =
      std::min(1.0, busiest_share(blocks * parts, target.threads) * real(widest_part * parts) /
                        real(sizes.vectors) * real(blocks * block) / real(sizes.tiles));
  const double first_reads =
      blocks * parts <= target.threads ? real(widest_part) / real(sizes.vectors) : 1;
  return (busy + memory) * share +
         cycles_to_stream(weight_bytes * first_reads, busy * first_reads / real(blocks), prefetch);
}

// Whole register tiles, from one up to what would fill the second cache twice.
std::set<int64_t> list_blocks(const Sizes& sizes, Tile tile, const Target& target) {
  const int64_t row_tiles = divide_up(sizes.tiles, tile.rows);
  const int64_t bytes_each =
      sizes.points * tile.rows * (sizes.channels * 4 + tile.vectors * target.vector_bits / 8);
  const int64_t most = std::clamp<int64_t>(2 * target.caches.l2_bytes / bytes_each, 1, 16);
  std::set<int64_t> blocks;
  for (const int64_t size : balanced_sizes(row_tiles, most)) blocks.insert(size * tile.rows);
  return blocks;
}

}  // namespace

std::vector<Choice> list_winograds(const Kernel& kernel, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  const std::optional<Sliding> sliding = find_sliding(kernel, lanes);
  // The transforms take a vector of channels at a time.
  if (!sliding || vector_cost(sliding->form.scalars, sliding->channel, lanes) > 1) return {};
  const Nest nest(kernel.stages[0]);

  std::vector<Choice> choices;
  for (const int64_t results : {2, 3, 4, 6}) {
    const auto filters = make_filters(*sliding, results);
    if (!filters) continue;
    const Index tiles = product(count_tiles(*sliding, *filters));
    Sizes sizes{.tiles = std::max<int64_t>(tiles.typical(), 1),
                .points = 1,
                .results = 1,
                .channels = typical_extent(nest, sliding->channel),
                .vectors = divide_up(typical_extent(nest, sliding->form.column), lanes),
                .epilogue = epilogue_cost(nest, sliding->form.column, lanes)};
    double work_share = 1;
    for (const MinimalFilter& filter : *filters) {
      sizes.points *= filter.points();
      sizes.results *= filter.results();
      work_share *= static_cast<double>(filter.points()) /
                    static_cast<double>(filter.results() * filter.taps());
    }
    for (const Tile tile : list_tiles(sizes.tiles, sizes.vectors, !tiles.is_constant(), target))
      for (const int64_t block : list_blocks(sizes, tile, target))
        for (const int64_t parts : std::set<int64_t>{
                 1, std::min<int64_t>(target.threads, divide_up(sizes.vectors, tile.vectors))})
          for (const bool prefetch : {false, true})
            choices.push_back({{{"results", results},
                                {"rows", tile.rows},
                                {"vectors", tile.vectors},
                                {"block", block},
                                {"parts", parts},
                                {"prefetch", prefetch}},
                               estimate(sizes, tile, block, parts, prefetch, target),
                               work_share});
  }
  return choices;
}

ScheduledLoops apply_winograd(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  const Tile tile{knobs.at("rows"), knobs.at("vectors")};
  const Sliding sliding = find_sliding(kernel, lanes).value();
  const WinogradStages stages = rewrite_as_winograd(
      kernel.stages[0], sliding, make_filters(sliding, knobs.at("results")).value());

  Nest results(stages.results);
  const Split tiles = results.split(stages.results.axes[0], knobs.at("block"));
  const Split columns = results.split(stages.results.axes[1], tile.vectors * lanes);
  const Split parts =
      results.split(columns.outer, divide_up(most_iterations(columns.outer), knobs.at("parts")));
  results.move_outermost({tiles.outer, parts.outer, parts.inner});
  Nest& products = results.compute_at(stages.products, parts.inner, lanes);
  Nest& inputs = results.compute_at(stages.inputs, parts.outer, lanes);

  // The transforms go tile by tile within a vector of channels, which is how the image lies.
  inputs.move_outermost({vectorize(inputs, inputs.spatial_loops()[1], lanes)});
  const Var column_vectors = vectorize(results, columns.inner, lanes);
  results.move_outermost({tiles.outer, parts.outer, parts.inner, column_vectors});

  const std::vector<Var> axes = products.spatial_loops();
  const Var channel = products.reduction_loops()[0];
  if (mod(channel.extent(), 2) == 0) products.unroll(products.split(channel, 2).inner);
  const TiledLoops product_tiles = tile_registers(products, axes[1], axes[2], tile, lanes);
  products.move_outermost({product_tiles.vector_tiles, axes[0], product_tiles.row_tiles});
  Packing packing = products.pack(stages.weights.writes[0].buffer);
  packing.stages.insert(packing.stages.begin(), stages.weights);
  if (knobs.at("prefetch") != 0)
    products.prefetch_next_piece(packing.packed, product_tiles.row_tiles);

  share_out(results, {tiles.outer, parts.outer});
  return {results.lower(), {packing}};
}

}  // namespace burnish::cpu
