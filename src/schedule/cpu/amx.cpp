// A contraction of bytes or of bfloat16 on Intel's tile registers:
//
//   parallel block of rows, part of the columns     `block` tiles of rows; `parts` parts
//     copy the block's rows                         into scratch
//     for tile of columns in the part
//       for tile of rows in the block
//         multiply; meanwhile make the last tile's writes, and prefetch the next columns
//     the very last tile's writes
#include <algorithm>
#include <cmath>
#include <set>

#include "schedule/cpu/access.h"
#include "schedule/cpu/amx_rows.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/pieces.h"
#include "schedule/grid.h"
#include "target/dot.h"

namespace burnish::cpu {
namespace {

constexpr int64_t tile_side = TileProduct::side, tile_lanes = AmxRows::lanes;

class AmxProduct {
 public:
  static std::optional<AmxProduct> find(const Kernel& kernel, const Target& target) {
    constexpr int64_t fewest_rows = 8;
    const std::optional<Contraction> form =
        has_amx(target) ? find_contraction(kernel, tile_lanes) : std::nullopt;
    if (!form || !form->is_packable || !form->batch.empty() || moves(form->scalars, form->column) ||
        mod(form->depth[0].extent(), tile_lanes) != 0 ||
        product(extents_of(form->rows)).typical() < fewest_rows)
      return std::nullopt;
    const std::optional<Dot> dot =
        find_dot(target, form->scalars.buffer.dtype(), form->vectors.buffer.dtype());
    if (dot != Dot::vnni_quads && dot != Dot::x86_bf16_pairs) return std::nullopt;
    return AmxProduct(kernel.stages[0], *form);
  }

  std::vector<Choice> list(const Target& target) const {
    // Records name the sizes that balance the rows, even where the places are more.
    std::set<int64_t> blocks;
    for (const Index& count : {product(extents_of(form_.rows)), rows_.places()})
      for (const int64_t block : balanced_sizes(divide_up(count.typical(), tile_side), 16))
        blocks.insert(block);
    std::vector<Choice> choices;
    for (const int64_t block : blocks)
      for (const int64_t parts : std::set<int64_t>{1, std::min<int64_t>(target.threads, panels_)})
        choices.push_back({{{"block", block}, {"parts", parts}}, estimate(block, parts, target)});
    return choices;
  }

  ScheduledLoops apply(int64_t block, int64_t parts) const {
    const int64_t each = divide_up(panels_, parts), share = divide_up(tile_side, steps_);
    const Var rows = Var::axis("block", ceil_div(rows_.places(), block * tile_side)),
              part = Var::axis("part", divide_up(panels_, each)), panel = Var::axis("panel", each),
              tile = Var::axis("tile", block), step = Var::axis("step", steps_);
    const Index first = rows * block * tile_side,
                count = min(block * tile_side, rows_.places() - first),
                tiles = ceil_div(count, tile_side), panels = min(each, panels_ - part * each);
    const Buffer copy = rows_.make_copy(block * tile_side);
    const Packing weights = pack();

    const auto write_tile = [&](const Index& down, const Index& across, const Index& from,
                                int64_t most) {
      return write(first + max(down, 0) * tile_side, (part * each + max(across, 0)) * tile_side,
                   from, most);
    };
    const Index wraps = 1 - min(tile, 1);
    const Stmt write_last = make_if(
        is_less(0, panel + tile),
        write_tile(min(tile - 1 + wraps * tiles, block - 1), panel - wraps, step * share, share));
    const Stmt prefetch =
        prefetch_panel(weights.packed, part * each + panel + 1, tile * steps_ + step, block);
    Stmt body({TileProduct{totals_,
                           step,
                           rows_.at(copy, tile * tile_side, step),
                           {weights.packed, {part * each + panel, step, 0, 0, 0, 0}},
                           make_block({prefetch, write_last})}});
    body = make_for(panel, panels, LoopKind::serial, make_for(tile, tiles, LoopKind::serial, body));
    body = make_block({body, write_tile(tiles - 1, panels - 1, 0, tile_side)});
    body = make_block(
        {rows_.fill(copy, first, count), make_allocate(totals_, Storage::scratch, body)});
    return {share_out({rows, part}, make_allocate(copy, Storage::scratch, body)), {weights}};
  }

 private:
  AmxProduct(Stage stage, Contraction form) : stage_(std::move(stage)), form_(std::move(form)) {}

  double estimate(int64_t block, int64_t parts, const Target& target) const {
    constexpr double cycles_per_step = 64, cycles_to_copy_line = 6, cycles_to_store = 80;
    const int64_t row_tiles = divide_up(rows_.places().typical(), tile_side),
                  blocks = divide_up(row_tiles, block);
    const double epilogue = epilogue_cost(Nest(stage_), form_.column, tile_lanes) /
                            target.fmas_per_cycle * real(tile_side * tile_side / tile_lanes);
    const double lines = real((rows_.places() + blocks * rows_.reach()).typical() * rows_.lines());
    const double busy =
        real(row_tiles * panels_) *
            (std::hypot(real(steps_) * cycles_per_step, epilogue) + cycles_to_store) +
        lines * real(parts) * cycles_to_copy_line;
    const double panel_bytes = real(steps_ * tile_side * TileProduct::step_bytes),
                 weight_bytes = panel_bytes * real(panels_),
                 copy_bytes = lines / real(blocks) * TileProduct::step_bytes;
    const double memory =
        cycles_to_fetch(weight_bytes * real(row_tiles), panel_bytes + copy_bytes, target) +
        cycles_to_fetch(weight_bytes * real(blocks - 1), weight_bytes / real(parts), target);
    return (busy + memory) * busiest_share(blocks * parts, target.threads) +
           cycles_to_stream(weight_bytes / real(parts), busy / real(blocks * parts), true);
  }

  // This turn's share of a panel, where each of `tiles` has a turn at each step.
  Stmt prefetch_panel(const Buffer& packed, const Index& panel, const Index& turn,
                      int64_t tiles) const {
    const Var line = Var::axis("line", divide_up(tile_side, tiles));
    const Index start = packed.position({panel, 0, 0, 0, 0, 0});
    return make_for(
        line, LoopKind::unrolled,
        Stmt({Prefetch{packed, start + (turn * line.extent() + line) * rows_.step_terms()}}));
  }

  Packing pack() const {
    const int64_t in_lane = dot_terms(type_), step_terms = rows_.step_terms();
    const Shape shape{panels_, steps_, 2, step_terms / in_lane, tile_lanes, in_lane};
    const Buffer packed("packed", form_.vectors.buffer.dtype(), shape);
    const std::vector<Var> at = make_axes(shape);
    const Index column = at[0] * tile_side + at[2] * tile_lanes + at[4],
                term = at[1] * step_terms + at[3] * in_lane + at[5];
    Substitution places = point_of(rows_.term_axes(), term);
    places.emplace(form_.column, column);
    const Expr weight = guard(
        is_less(column, form_.column.extent()) && is_less(term, product(extents_of(form_.depth))),
        load(form_.vectors.buffer, substitute(form_.vectors.indices, places)),
        constant(packed.dtype(), 0.0));
    return {packed, {{at, {{packed, to_indices(at), weight}}}}};
  }

  // For up to `most` of a tile's rows, from the one called `from`.
  Stmt write(const Index& first_place, const Index& first_column, const Index& from,
             int64_t most) const {
    const Var turn = Var::axis("row", most), half = Var::axis("half", 2),
              lane = Var::axis("lane", tile_lanes);
    const Index row = from + turn, column = half * tile_lanes + lane,
                left = form_.column.extent() - first_column;
    Substitution places = rows_.row_at(first_place + row);
    places.emplace(form_.column, first_column + column);
    const auto within = [&](int64_t unit, const Index& rest) {
      return mod(form_.column.extent(), unit) == 0 ? Index(unit) : min(unit, rest);
    };
    Stmt body =
        make_for(lane, within(tile_lanes, left - half * tile_lanes), LoopKind::vector,
                 make_store(writes_with(stage_.writes, places, {load(totals_, {row, column})})));
    body = make_for(half, ceil_div(within(tile_side, left), tile_lanes), LoopKind::unrolled, body);
    return make_for(turn, min(most, min(tile_side, rows_.places() - first_place) - from),
                    LoopKind::serial, make_if(rows_.has_result(first_place + row), body));
  }

  Stage stage_;
  Contraction form_;
  DType type_ = form_.scalars.buffer.dtype();
  AmxRows rows_{form_};
  Buffer totals_{"totals", is_float(type_) ? DType::f32 : DType::i32, {tile_side, tile_side}};
  int64_t steps_ = rows_.steps();
  int64_t panels_ = divide_up(form_.column.extent().constant(), tile_side);  // Tiles of columns.
};

}  // namespace

std::vector<Choice> list_amx_products(const Kernel& kernel, const Target& target) {
  const std::optional<AmxProduct> product = AmxProduct::find(kernel, target);
  return product ? product->list(target) : std::vector<Choice>();
}

ScheduledLoops apply_amx_product(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return AmxProduct::find(kernel, target).value().apply(knobs.at("block"), knobs.at("parts"));
}

}  // namespace burnish::cpu
