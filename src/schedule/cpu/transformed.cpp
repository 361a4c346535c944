// The loops, outermost first:
//
//   parallel block of tiles, part of the columns    `block` tiles; `parts` parts
//     transform the block's inputs                  into scratch
//     for column tile in the part                   `vectors` vectors wide
//       for point
//         multiply the inputs and the weights       `rows` by `vectors` at a time, into scratch
//       transform the products, and write
//
// With small blocks, nothing but the weights and the operands themselves leaves the second cache.
// `prefetch` is as in a contraction.
#include "schedule/cpu/transformed.h"

#include <algorithm>
#include <set>

#include "schedule/cpu/access.h"
#include "schedule/long_chain.h"
#include "target/dot.h"

namespace burnish::cpu {
namespace {

int64_t count_tiles(const TransformedSizes& sizes) {
  return std::max<int64_t>(sizes.tiles.typical(), 1);
}

double estimate(const TransformedSizes& sizes, Tile tile, int64_t block, int64_t parts,
                bool prefetch, const Target& target) {
  const int64_t tiles = count_tiles(sizes), blocks = divide_up(tiles, block),
                column_tiles = divide_up(sizes.vectors, tile.vectors);
  const double vector_bytes = target.vector_bits / 8.0, points = real(sizes.points),
               channels = real(sizes.channels);
  const double row_tiles = real(divide_up(tiles, tile.rows));
  const double busy =
      points * channels * cycles_per_term(tiles, sizes.vectors, tile, target) +
      points * row_tiles * real(column_tiles) * (20 + real(tile.size()) + 0.2 * channels) +
      real(tiles * parts) * channels * 4 / vector_bytes * sizes.input_cycles +
      real(tiles * sizes.vectors) * sizes.result_cycles;

  const double weight_bytes = points * channels * real(column_tiles * tile.vectors) * vector_bytes;
  const double piece = channels * real(tile.vectors) * vector_bytes;
  const double inputs = points * real(block) * channels * 4,
               products = points * real(block * tile.vectors) * vector_bytes;
  // The operands themselves pass through too, and are about half as large as their transforms.
  const double in_block = weight_bytes / real(parts) + 1.5 * inputs +
                          (1 + 0.5 * real(column_tiles) / real(parts)) * products;
  const double in_column_tile = inputs + products + points * piece / 2;
  const double memory =
      cycles_to_fetch(weight_bytes * (row_tiles - real(blocks)),
                      piece + real(tile.rows) * channels * 4, target) +
      cycles_to_fetch(weight_bytes * real(blocks - 1), in_block, target) * (prefetch ? 0.4 : 1) +
      cycles_to_fetch((inputs + 2 * products) * real(blocks * column_tiles), in_column_tile,
                      target);

  const int64_t widest_part =
      std::min(divide_up(column_tiles, parts) * tile.vectors, sizes.vectors);
  const double share =
      std::min(1.0, busiest_share(blocks * parts, target.threads) * real(widest_part * parts) /
                        real(sizes.vectors) * real(blocks * block) / real(tiles));
  const double first_reads =
      blocks * parts <= target.threads ? real(widest_part) / real(sizes.vectors) : 1;
  // Threads that divide the columns each read all the operand, much of it from another's cache.
  const double sharing = parts > 1 ? cycles_to_stream(0.5 * inputs * real(blocks), 0, false) : 0;
  return (busy + memory) * share + sharing +
         cycles_to_stream(weight_bytes * first_reads, busy * first_reads / real(blocks), prefetch);
}

// Whole register tiles, from one up to what would fill the second cache twice; and all of a
// thread's, so that it reads the weights once.
std::set<int64_t> list_blocks(const TransformedSizes& sizes, Tile tile, const Target& target) {
  constexpr int64_t largest = 32;
  const int64_t row_tiles = divide_up(count_tiles(sizes), tile.rows);
  const int64_t bytes_each =
      sizes.points * tile.rows * (sizes.channels * 4 + tile.vectors * target.vector_bits / 8);
  const int64_t most = std::clamp<int64_t>(2 * target.caches.l2_bytes / bytes_each, 1, 16);
  std::set<int64_t> blocks;
  for (const int64_t size : balanced_sizes(row_tiles, most)) blocks.insert(size * tile.rows);
  for (const int64_t size : {row_tiles, divide_up(row_tiles, target.threads)})
    if (size <= largest) blocks.insert(size * tile.rows);
  return blocks;
}

int64_t unrolling_of(Tile tile, const Target& target) {
  constexpr int64_t most_unrolled_fmas = 100;
  const int64_t lanes = target.lanes(DType::f32);
  if (lanes * tile.size() <= most_unrolled_fmas) return lanes;
  // LLVM loads the vectors of both terms of a pair at once, and spills if they have no room.
  return tile.size() + 2 * tile.vectors < target.vector_registers ? 2 : 1;
}

Stage multiply(const TransformedStages& stages) {
  const Buffer &inputs = stages.inputs.writes[0].buffer, &weights = stages.weights.writes[0].buffer;
  const Shape& shape = stages.products.shape();
  const Var point = Var::axis("point", shape[0]), tile = Var::axis("tile", shape[1]),
            column = Var::axis("column", shape[2]);
  const Expr sum = reduce(Reducer::sum, {inputs.shape()[2]}, [&](const Indices& channel) {
    const DType type = stages.products.dtype();
    const Expr input = cast(type, load(inputs, {point, tile, channel[0]}));
    return input * cast(type, load(weights, {point, column, channel[0]}));
  });
  return {{point, tile, column}, {{stages.products, {point, tile, column}, sum}}};
}

}  // namespace

bool is_transformable(const Contraction& form, int64_t lanes) {
  return form.is_packable && form.batch.empty() && !form.rows.empty() &&
         !moves(form.scalars, form.column) && vector_cost(form.scalars, form.depth[0], lanes) <= 1;
}

Stage write_points(const std::string& name, const Var& first, const Var& second,
                   const Exprs& values) {
  const DType type = is_float(values[0].dtype()) ? DType::f32 : values[0].dtype();
  const Buffer buffer(name, type, {std::ssize(values), first.extent(), second.extent()});
  Stage stage{{first, second}};
  for (int64_t point = 0; point < std::ssize(values); ++point)
    stage.writes.push_back({buffer, {point, first, second}, cast(type, values[point])});
  return stage;
}

Stage write_weights(const Var& column, const Var& channel, const Exprs& values) {
  Stage stage = write_points("weights", column, channel, values);
  const Load first = loads_in(values).at(0);
  if (typical_stride(first, column) != 1) return stage;
  const Buffer& old = stage.writes[0].buffer;
  const Buffer turned(old.name(), old.dtype(), old.shape(),
                      {{column.extent() * channel.extent(), 1, column.extent()}});
  for (Write& write : stage.writes) write.buffer = turned;
  return {{channel, column}, stage.writes};
}

Writes writes_at(const Stage& stage, const Substitution& places, const Expr& total) {
  // All the values are computed before any is written, so what they read must exist.
  Expr exists = boolean(true);
  Substitution clamped;
  for (const auto& [axis, place] : places) {
    exists = exists && is_less(place, axis.extent());
    clamped.emplace(axis, min(place, axis.extent() - 1));
  }
  if (!as_boolean(exists).value_or(true)) return {};
  Rewriter rewriter(clamped, [&](const Expr& x) {
    return x.as<Reduced>() ? std::optional(total) : std::nullopt;
  });
  Writes writes;
  for (const Write& write : stage.writes)
    writes.push_back(
        {write.buffer, substitute(write.indices, places), rewriter(write.value), exists});
  return writes;
}

void list_transformed(const TransformedSizes& sizes, const Knobs& knobs, const Target& target,
                      std::vector<Choice>& choices) {
  for (const Tile tile :
       list_tiles(count_tiles(sizes), sizes.vectors, !sizes.tiles.is_constant(), target))
    for (const int64_t block : list_blocks(sizes, tile, target))
      for (const int64_t parts : std::set<int64_t>{
               1, std::min<int64_t>(target.threads, divide_up(sizes.vectors, tile.vectors))})
        for (const bool prefetch : {false, true}) {
          choices.push_back(
              {knobs, estimate(sizes, tile, block, parts, prefetch, target), sizes.work_share});
          choices.back().knobs.insert({{"rows", tile.rows},
                                       {"vectors", tile.vectors},
                                       {"block", block},
                                       {"parts", parts},
                                       {"prefetch", prefetch}});
        }
}

ScheduledLoops apply_transformed(const TransformedStages& stages, const Knobs& knobs,
                                 const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  const Tile tile{knobs.at("rows"), knobs.at("vectors")};

  Nest results(stages.results);
  const Split tiles = results.split(stages.results.axes[0], knobs.at("block"));
  const Split columns = results.split(stages.results.axes[1], tile.vectors * lanes);
  const Split parts =
      results.split(columns.outer, divide_up(most_iterations(columns.outer), knobs.at("parts")));
  results.move_outermost({tiles.outer, parts.outer, parts.inner});
  Nest& products = results.compute_at(multiply(stages), parts.inner, lanes);
  Nest& inputs = results.compute_at(stages.inputs, parts.outer, lanes, tile.rows);
  if (stages.row_scales) {
    Nest& scales = results.compute_at(*stages.row_scales, parts.outer, 1);
    const Var row = scales.spatial_loops().back();
    scales.move_innermost({row});
    scales.unroll(row);
    vectorize(scales, scales.reduction_loops()[0], lanes);
  }

  // The transforms follow the operands through memory: tile by tile, if those lie in planes.
  const auto lies_in_planes = [](const Buffer& buffer) {
    return buffer.layout().blocking.has_value();
  };
  const Var channel_vectors = vectorize(inputs, inputs.spatial_loops()[1], lanes);
  if (std::ranges::any_of(inputs.other_loads(), lies_in_planes, &Load::buffer) &&
      !stages.row_scales)
    inputs.move_outermost({channel_vectors});
  if (lies_in_planes(stages.results.writes[0].buffer)) {
    results.move_outermost(
        {tiles.outer, parts.outer, parts.inner, vectorize(results, columns.inner, lanes)});
  } else {
    const bool has_one_chain = find_long_chains(results.values()).size() == 1;
    vectorize(results, columns.inner, has_one_chain ? tile.vectors * lanes : lanes);
  }

  const std::vector<Var> axes = products.spatial_loops();
  Var channel = products.reduction_loops()[0];
  const int64_t steps = dot_terms(stages.inputs.writes[0].buffer.dtype());
  std::optional<Var> step;
  if (mod(channel.extent(), lanes) == 0) {
    channel = products.split(channel, lanes).inner;
    if (steps > 1) {
      const Split dots = products.split(channel, steps);
      channel = dots.outer;
      step = dots.inner;
    }
    products.unroll(
        products.split(channel, std::min(unrolling_of(tile, target), lanes / steps)).inner);
  } else {
    products.split(channel, lanes);
  }
  const TiledLoops product_tiles = tile_registers(products, axes[1], axes[2], tile, lanes);
  products.move_outermost({product_tiles.vector_tiles, axes[0], product_tiles.row_tiles});
  if (step) products.move_innermost({*step});
  Packing packing = products.pack(stages.weights.writes[0].buffer);
  packing.stages.insert(packing.stages.begin(), stages.weights);
  if (knobs.at("prefetch") != 0) {
    products.prefetch_next_piece(packing.packed, product_tiles.row_tiles);
    results.prefetch_next_writes(parts.inner);
  }
  if (step) products.write_out(*step);

  share_out(results, {tiles.outer, parts.outer});
  return {results.lower(), {packing}};
}

}  // namespace burnish::cpu
