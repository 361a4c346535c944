// The loops of a contraction, outermost first:
//
//   parallel batch, row block, column tile      with `columns_first`, the last two change places
//     for pass                                  `depth` terms of the first reduction axis at a time
//       for row tile in the block               `block` of them share one piece of the vectors
//         for the other terms
//           tile of `rows` by `vectors`         total += broadcast scalar * vector
//
// With `flat`, the rows of a tile run on from one line of an image to the next, so that narrow
// images fill their tiles. `unroll` unrolls the innermost reduction loop, and `prefetch` fetches
// the next piece of the packed vectors during the arithmetic on this one.
//
// A dot product of narrow numbers takes several steps of the first reduction axis at once. They
// then count as one term, in the knobs and in the estimates.
#include "schedule/cpu/contraction.h"

#include <algorithm>
#include <set>

#include "schedule/cpu/access.h"
#include "schedule/cpu/families.h"
#include "target/dot.h"

namespace burnish::cpu {
namespace {

constexpr double most_rows_in_registers = 6;

// The longest aligned run of whole vectors along `column` that `read` does not move in; 0 for none.
int64_t shared_run(const Load& read, const Var& column, int64_t lanes) {
  const int64_t whole = round_up(std::max<int64_t>(column.extent().typical(), 1), lanes).constant();
  if (!moves(read, column)) return whole;
  if (!column.extent().is_constant()) return 0;
  for (int64_t run = whole - lanes; run > 0; run -= lanes) {
    const Var within = Var::axis("within", run),
              group = Var::axis("group", ceil_div(column.extent(), run));
    if (!moves({read.buffer, substitute(read.indices, {{column, group * run + within}})}, within))
      return run;
  }
  return 0;
}

// The steps of the first reduction axis that one instruction takes. They must lie side by side.
int64_t steps_in_term(const Contraction& form, const Target& target) {
  const DType type = form.scalars.buffer.dtype();
  const int64_t steps = dot_terms(type);
  if (!form.is_packable || !find_dot(target, type, form.vectors.buffer.dtype()) ||
      mod(form.depth[0].extent(), steps) != 0)
    return 1;
  const Var term = Var::axis("term", floor_div(form.depth[0].extent(), steps)),
            step = Var::axis("step", steps);
  const Index position = form.scalars.buffer.position(
      substitute(form.scalars.indices, {{form.depth[0], term * steps + step}}));
  return stride_of(position, step) == 1 ? steps : 1;
}

// How many steps of the first reduction axis to take innermost, inside the taps of a window: a
// block of channels where they lie side by side. Elsewhere a few, since unrolled taps would share
// their scalars among rows, and there are no registers to keep them in.
int64_t inner_depth(const Contraction& form) {
  const Load& read = form.scalars;
  const std::optional<Blocking>& blocking = read.buffer.layout().blocking;
  if (blocking && !stride_of(read.buffer.position(read.indices), form.depth[0]))
    return blocking->size;
  if (blocking && form.depth.size() > 1 && form.depth[0].extent().typical() > blocking->size)
    return blocking->size;
  return form.depth.size() > 1 ? std::clamp<int64_t>(form.depth[0].extent().typical(), 2, 4) : 1;
}

// The row loops that are left, of which the last is tiled.
std::vector<Var> arrange_rows(Nest& nest, const Contraction& form, bool flat) {
  if (form.rows.empty()) return {nest.add_unit_loop()};
  nest.move_outermost(form.rows);
  return flat ? std::vector{nest.fuse(form.rows)} : merge_contiguous(nest, form.rows);
}

// The sizes that the space and its estimates are made of, at the typical values of the symbols.
struct Sizes {
  int64_t batch, lines, width, vectors;
  int64_t depth;       // Of the first reduction axis.
  int64_t taps;        // The product of the others.
  int64_t depth_unit;  // A pass takes a multiple of this.
  int64_t innermost;   // The extent of the innermost reduction loop, or 0 if it varies.
  double scalar_bytes;
  double epilogue;
  bool is_symbolic;   // The width.
  bool rows_collide;  // The scalars of consecutive rows fall in the same few sets of the first
                      // cache.
};

Sizes measure(const Kernel& kernel, const Contraction& form, bool flat, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32), steps = steps_in_term(form, target),
                element_bytes = size_bytes(form.scalars.buffer.dtype());
  Nest nest(kernel.stages[0]);
  Sizes sizes{.batch = typical_extent(nest, form.batch),
              .vectors = divide_up(typical_extent(nest, form.column), lanes),
              .depth = typical_extent(nest, form.depth[0]) / steps,
              .depth_unit = divide_up(inner_depth(form), steps),
              .scalar_bytes = static_cast<double>(product(form.scalars.buffer.shape()).typical() *
                                                  element_bytes),
              .epilogue = epilogue_cost(nest, form.column, lanes)};
  sizes.taps = typical_extent(nest, form.depth) / steps / sizes.depth;
  const Index& last = form.depth[0].extent();
  sizes.innermost = last.is_constant() ? last.constant() / steps : 0;
  if (sizes.depth_unit > 1)
    sizes.innermost = sizes.innermost % sizes.depth_unit == 0 ? sizes.depth_unit : 0;
  const std::vector<Var> rows = arrange_rows(nest, form, flat);
  sizes.width = typical_extent(nest, rows.back());
  sizes.lines = typical_extent(nest, rows) / sizes.width;
  sizes.is_symbolic = !nest.extent(rows.back()).is_constant();
  constexpr int64_t colliding_bytes = 2048;
  sizes.rows_collide =
      !form.rows.empty() &&
      typical_stride(form.scalars, form.rows.back()) * element_bytes % colliding_bytes == 0;
  return sizes;
}

struct Setting {
  Tile tile;
  bool flat;
  int64_t block;
  int64_t depth;
  bool columns_first;
  int64_t unroll;
  bool prefetch;

  static Setting from(const Knobs& knobs) {
    return {{knobs.at("rows"), knobs.at("vectors")},
            knobs.at("flat") != 0,
            knobs.at("block"),
            knobs.at("depth"),
            knobs.at("columns_first") != 0,
            knobs.at("unroll"),
            knobs.at("prefetch") != 0};
  }

  Knobs knobs() const {
    return {{"rows", tile.rows}, {"vectors", tile.vectors}, {"flat", flat},
            {"block", block},    {"depth", depth},          {"columns_first", columns_first},
            {"unroll", unroll},  {"prefetch", prefetch}};
  }
};

double estimate(const Sizes& sizes, const Setting& setting, const Contraction& form,
                const Target& target) {
  const Tile tile = setting.tile;
  const int64_t row_tiles = sizes.lines * divide_up(sizes.width, tile.rows),
                blocks = divide_up(row_tiles, setting.block);
  const int64_t column_tiles = divide_up(sizes.vectors, tile.vectors),
                passes = divide_up(sizes.depth, setting.depth);
  const double terms = real(sizes.depth * sizes.taps), vector_bytes = target.vector_bits / 8.0;
  const double tiles = real(sizes.batch * row_tiles * column_tiles),
               results = real(sizes.batch * sizes.lines * sizes.width * sizes.vectors);

  const double looping = 0.4 / real(setting.unroll) +
                         (setting.flat ? 0.01 * real(tile.rows * tile.rows) : 0) +
                         (sizes.rows_collide ? 0.5 * real(std::max<int64_t>(tile.rows - 6, 0)) : 0);
  const double busy =
      real(sizes.batch * sizes.lines) * terms * form.instructions *
          cycles_per_term(sizes.width, sizes.vectors, tile, target) +
      tiles * (terms * looping + real(passes) * (20 + (setting.flat ? 4 * real(tile.rows) : 0))) +
      results * (sizes.epilogue / target.fmas_per_cycle + 2 * real(passes - 1));

  const double weight_bytes =
      real(sizes.batch * column_tiles * tile.vectors) * terms * vector_bytes;
  const double panel = terms * real(tile.vectors) * vector_bytes, piece = panel / real(passes);
  const double groups =
      real(divide_up(sizes.vectors * target.lanes(DType::f32), form.group_columns));
  const double scalars = sizes.scalar_bytes / groups / real(sizes.batch),
               block_scalars = scalars / real(blocks);
  const double block_results = real(setting.block * tile.size()) * vector_bytes;
  // What is touched between two uses of the same data decides which cache it comes from.
  const double in_pass = piece + real(tile.rows) * terms / real(passes) * 4;
  const double ahead = setting.prefetch ? piece : 0;
  const double in_block = panel + ahead + block_scalars + block_results;
  const double in_column = panel + ahead + scalars + block_results * real(blocks);
  const double in_row =
      weight_bytes / real(sizes.batch) + block_scalars + block_results * real(column_tiles);
  const double memory =
      cycles_to_fetch(weight_bytes * real(row_tiles - blocks), in_pass, target) +
      cycles_to_fetch(weight_bytes * real(blocks - 1), setting.columns_first ? in_block : in_row,
                      target) *
          (setting.prefetch ? 0.4 : 1) +
      cycles_to_fetch(scalars * real(sizes.batch) * (real(column_tiles) - groups),
                      setting.columns_first ? in_column : in_block, target) +
      cycles_to_fetch(results * vector_bytes * real(passes - 1),
                      piece + block_scalars / real(passes) + block_results, target);
  // Short runs of each plane defeat the hardware's prefetcher.
  const double restarts = 30 * real(sizes.batch * blocks * sizes.vectors);

  constexpr double cycles_to_gather = 3;  // One element.
  const double copying = form.is_copied ? cycles_to_gather * weight_bytes / 4 * real(blocks) : 0;

  const double share = busiest_share(sizes.batch * blocks * column_tiles, target.threads) *
                       real(blocks * setting.block) / real(row_tiles);
  // Threads that divide the rows each read all the weights; those that divide the columns, all the
  // rest.
  const bool divides_rows = !setting.columns_first && blocks >= target.threads;
  const double first_reads = divides_rows ? 1 : share;
  const double streaming =
      form.is_packable
          ? cycles_to_stream(
                weight_bytes * first_reads,
                busy * share /
                    (divides_rows || !setting.columns_first ? real(blocks) * share : real(blocks)),
                // A single row has too little arithmetic to hide anything.
                setting.prefetch && sizes.width > 1)
          : 0;
  const double sharing = cycles_to_fetch(sizes.scalar_bytes * (divides_rows ? share : 1),
                                         real(target.caches.l2_bytes), target);
  return (busy + memory + restarts + copying) * std::min(share, 1.0) + streaming + sharing;
}

// Pieces of the vectors that fit the first cache, that fit the second with room to spare, and
// whole.
std::set<int64_t> list_depths(const Sizes& sizes, Tile tile, const Target& target) {
  std::set<int64_t> depths{sizes.depth};
  const int64_t unit = std::max<int64_t>(sizes.depth_unit, 8), units = divide_up(sizes.depth, unit);
  const int64_t unit_bytes = unit * sizes.taps * tile.vectors * target.vector_bits / 8;
  for (const int64_t piece_bytes :
       {target.caches.l1_bytes / 2, target.caches.l1_bytes * 2, target.caches.l2_bytes / 4}) {
    const int64_t passes = divide_up(units, std::max<int64_t>(piece_bytes / unit_bytes, 1));
    if (passes > 1) depths.insert(divide_up(units, passes) * unit);
  }
  // A run with few rows has little arithmetic under which to fetch a large piece.
  while (sizes.is_symbolic && depths.size() > 1 &&
         *depths.rbegin() / unit * unit_bytes > target.caches.l2_bytes / 8)
    depths.erase(*depths.rbegin());
  return depths;
}

std::set<int64_t> list_blocks(int64_t row_tiles, int threads) {
  constexpr int64_t largest = 256;  // Bounds the partial totals.
  std::set<int64_t> blocks{std::min(row_tiles, largest)};
  for (int64_t count = threads; count < 2 * row_tiles; count *= 2)
    blocks.insert(std::min(divide_up(row_tiles, count), largest));
  return blocks;
}

}  // namespace

std::optional<Contraction> find_contraction(const Kernel& kernel, int64_t lanes) {
  const Stage& stage = kernel.stages[0];
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  const Apply* term =
      reduction && reduction->reducer == Reducer::sum ? reduction->sources[0].as<Apply>() : nullptr;
  if (!term || term->fn != Fn::mul) return std::nullopt;
  const auto operand = [](const Expr& x) {
    return x.as<Load>() && x.dtype() == DType::f32 ? x.as<Load>() : as_widened_load(x);
  };
  const Load *left = operand(term->arguments[0]), *right = operand(term->arguments[1]);
  if (!left || !right) return std::nullopt;

  return arrange_operands(kernel, {*left, *right}, lanes);
}

std::optional<Contraction> arrange_operands(const Kernel& kernel, const std::vector<Load>& operands,
                                            int64_t lanes) {
  const Stage& stage = kernel.stages[0];
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  const Nest nest(stage);
  const auto terms = static_cast<double>(typical_extent(nest, reduction->axes));
  std::optional<Contraction> best;
  // Per column. Anything dearer is better left to the families that vectorise another way.
  double least = 3 * terms / static_cast<double>(std::min<int64_t>(lanes, 4));
  for (size_t chosen = operands.size(); chosen-- > 0;) {
    std::vector<Load> others = operands;
    others.erase(others.begin() + static_cast<ptrdiff_t>(chosen));
    const Load* vectors = &operands[chosen];
    const Load* scalars = &*std::ranges::max_element(
        others, {}, [](const Load& read) { return product(read.buffer.shape()).typical(); });
    const bool packable = is_packable(kernel, nest, *vectors);
    for (const Var& column : stage.axes) {
      const int64_t run = moves(*vectors, column) ? shared_run(*scalars, column, lanes) : 0;
      const auto differs_by_lane = [&](const Load& read) {
        return &read != scalars && moves(read, column);
      };
      if (run == 0 || std::ranges::any_of(others, differs_by_lane)) continue;
      Contraction form{*scalars, *vectors, {}, {}, column, reduction->axes, run, packable};
      for (const Var& axis : stage.axes)
        if (axis != column && axis.extent() != 1)
          (moves(*vectors, axis) ? form.batch : form.rows).push_back(axis);
      const auto rows = static_cast<double>(typical_extent(nest, form.rows));
      const double loading = packable ? 1 : vector_cost(*vectors, column, lanes);
      form.is_copied =
          loading > 1 && rows > most_rows_in_registers && to_sizes(extents_of(form.depth));
      const double reuse = form.is_copied ? rows : std::min(rows, most_rows_in_registers);
      const int64_t extent = typical_extent(nest, column);
      const double cost =
          (terms * (1 + loading / reuse + (form.is_copied ? 1 / most_rows_in_registers : 0)) +
           epilogue_cost(nest, column, lanes)) *
          static_cast<double>(divide_up(extent, lanes)) / static_cast<double>(extent);
      if (cost >= least) continue;
      least = cost;
      best = std::move(form);
    }
  }
  return best;
}

Target seen_by(const Contraction& form, Target target) {
  const DType type = form.vectors.buffer.dtype();
  const std::optional<Dot> dot = find_dot(target, form.scalars.buffer.dtype(), type);
  // Its products wait in a register to be added.
  if (dot == Dot::x86_pairs) --target.vector_registers;
  if (form.instructions > 1) {
    // One for what a term computes on the way. LLVM overlaps two terms, and would spill a total.
    target.vector_registers -= 2;
    target.fmas_per_cycle /= form.instructions;
  }
  return target;
}

std::vector<Choice> list_contractions(const Kernel& kernel, const Target& target) {
  const std::optional<Contraction> form = find_contraction(kernel, target.lanes(DType::f32));
  return form ? list_tilings_of(*form, kernel, target) : std::vector<Choice>();
}

ScheduledLoops apply_contraction(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return apply_tiling(find_contraction(kernel, target.lanes(DType::f32)).value(), kernel, knobs,
                      target);
}

std::vector<Choice> list_tilings_of(const Contraction& form, const Kernel& kernel,
                                    const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  const int64_t group_vectors = form.group_columns / lanes;
  // Each row of a flat tile needs a register for its address.
  constexpr int64_t most_flat_rows = 9, most_unrolled_fmas = 200;

  std::vector<Choice> choices;
  for (const bool flat : {false, true}) {
    const Sizes sizes = measure(kernel, form, flat, target);
    for (const Tile tile :
         list_tiles(sizes.width, group_vectors, sizes.is_symbolic, seen_by(form, target))) {
      if ((flat && tile.rows > most_flat_rows) ||
          (group_vectors < sizes.vectors && group_vectors % tile.vectors != 0))
        continue;
      std::set<int64_t> unrolls{1};
      for (const int64_t unroll : {int64_t{2}, int64_t{4}, sizes.innermost})
        if (sizes.innermost > 0 && sizes.innermost % unroll == 0 &&
            unroll * tile.size() <= most_unrolled_fmas)
          unrolls.insert(unroll);
      const int64_t row_tiles = sizes.lines * divide_up(sizes.width, tile.rows);
      for (const int64_t block : list_blocks(row_tiles, target.threads))
        for (const int64_t depth : list_depths(sizes, tile, target))
          for (const bool columns_first : {false, true})
            for (const int64_t unroll : unrolls)
              for (const bool prefetch : {false, true}) {
                // A few blocks of a symbolic size are unequal, so then the threads divide the
                // columns.
                const bool needs_columns = sizes.is_symbolic &&
                                           row_tiles < 4 * block * target.threads &&
                                           sizes.vectors >= target.threads * tile.vectors;
                const bool has_choice = block < row_tiles && tile.vectors < sizes.vectors;
                if (columns_first != needs_columns && (needs_columns || !has_choice)) continue;
                if (prefetch && !form.is_packable) continue;
                const Setting setting{tile, flat, block, depth, columns_first, unroll, prefetch};
                choices.push_back({setting.knobs(), estimate(sizes, setting, form, target)});
              }
    }
    if (sizes.lines == 1) break;
  }
  return choices;
}

ScheduledLoops apply_tiling(const Contraction& form, const Kernel& kernel, const Knobs& knobs,
                            const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  const Setting setting = Setting::from(knobs);
  Nest nest(kernel.stages[0]);
  const std::vector<Load> operands = nest.reduced_loads();
  const auto vectors = std::ranges::find_if(operands, [&](const Load& read) {
    return read.buffer == form.vectors.buffer && read.indices == form.vectors.indices;
  });
  std::vector<Var> rows = arrange_rows(nest, form, setting.flat);

  // The scalars are read in the order in which they lie: within a block of channels last.
  std::vector<Var> terms = form.depth;
  std::optional<Var> pass;
  int64_t depth = setting.depth;
  const int64_t steps = steps_in_term(form, target);
  std::optional<Var> step;
  if (steps > 1) {
    const Split dots = nest.split(terms[0], steps);
    terms[0] = dots.outer;
    step = dots.inner;
  }
  if (const int64_t unit = divide_up(inner_depth(form), steps); unit > 1) {
    const Split channels = nest.split(terms[0], unit);
    terms[0] = channels.outer;
    terms.push_back(channels.inner);
    depth = divide_up(depth, unit);
  }
  // With no terms there would be no pass, and so no last one to write the results.
  if (setting.depth * steps < form.depth[0].extent().typical() &&
      always_at_most(1, form.depth[0].extent())) {
    const Split passes = nest.split(terms[0], depth);
    pass = passes.outer;
    terms[0] = passes.inner;
  }
  if (setting.unroll > 1) {
    const Split copies = nest.split(terms.back(), setting.unroll);
    terms.back() = copies.outer;
    terms.push_back(copies.inner);
    nest.unroll(copies.inner);
  }
  nest.move_innermost(terms);

  const TiledLoops tiles = tile_registers(nest, rows.back(), form.column, setting.tile, lanes);
  rows.back() = tiles.row_tiles;
  nest.move_outermost(rows);
  const Split blocks = nest.split(nest.fuse(rows), setting.block);
  std::vector<Var> shared = form.batch;
  shared.push_back(setting.columns_first ? tiles.vector_tiles : blocks.outer);
  shared.push_back(setting.columns_first ? blocks.outer : tiles.vector_tiles);
  nest.move_outermost({blocks.inner});
  if (pass) nest.move_outermost({*pass});
  nest.move_outermost(shared);

  ScheduledLoops result;
  if (step) nest.move_innermost({*step});
  if (form.is_packable) result.packings = {nest.pack(form.vectors.buffer)};
  if (setting.prefetch) nest.prefetch_next_piece(result.packings[0].packed, blocks.inner);
  if (step) nest.write_out(*step);
  if (form.is_copied)
    nest.copy_at(nest.reduced_loads().at(vectors - operands.begin()), shared.back());
  share_out(nest, shared);
  result.body = nest.lower();
  return result;
}

}  // namespace burnish::cpu
