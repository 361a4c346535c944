// A contraction of bytes or of bfloat16 on Intel's tile registers:
//
//   parallel block of rows, part of the columns     `block` tiles of rows; `parts` parts
//     copy the block's rows, all terms in a line    into scratch
//     for tile of columns in the part
//       for tile of rows in the block
//         multiply, and make the writes
#include <algorithm>
#include <set>

#include "schedule/cpu/access.h"
#include "schedule/cpu/contraction.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/pieces.h"
#include "schedule/grid.h"
#include "target/dot.h"

namespace burnish::cpu {
namespace {

constexpr int64_t tile_side = TileProduct::side, tile_lanes = 16;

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
    const int64_t row_tiles = divide_up(rows_.typical(), tile_side);
    std::vector<Choice> choices;
    for (const int64_t block : balanced_sizes(row_tiles, 16))
      for (const int64_t parts : std::set<int64_t>{1, std::min<int64_t>(target.threads, panels_)})
        choices.push_back({{{"block", block}, {"parts", parts}}, estimate(block, parts, target)});
    return choices;
  }

  ScheduledLoops apply(int64_t block, int64_t parts) const {
    const int64_t each = divide_up(panels_, parts);
    const Var rows = Var::axis("block", ceil_div(rows_, block * tile_side)),
              part = Var::axis("part", divide_up(panels_, each)), panel = Var::axis("panel", each),
              tile = Var::axis("tile", block);
    const Index first = rows * block * tile_side, count = min(block * tile_side, rows_ - first),
                columns = part * each + panel;

    const Shape shape{block, steps_ * step_terms_, tile_side};
    const Buffer copy("rows", type_, shape, Layout::dense(shape, Blocking{1, step_terms_}));
    const Buffer totals("totals", is_float(type_) ? DType::f32 : DType::i32,
                        {tile_side, tile_side});
    const Packing weights = pack();
    const Stmt multiply({TileProduct{
        totals, {copy, {tile, 0, 0}}, {weights.packed, {columns, 0, 0, 0, 0, 0}}, steps_}});
    Stmt body =
        make_block({multiply, write(totals, first + tile * tile_side, columns * tile_side)});
    body = make_for(tile, ceil_div(count, tile_side), LoopKind::serial, body);
    body = make_for(panel, min(each, panels_ - part * each), LoopKind::serial, body);
    body = make_block({gather(copy, first, count), make_allocate(totals, Storage::scratch, body)});
    return {share_out({rows, part}, make_allocate(copy, Storage::scratch, body)), {weights}};
  }

 private:
  AmxProduct(Stage stage, Contraction form) : stage_(std::move(stage)), form_(std::move(form)) {}

  double estimate(int64_t block, int64_t parts, const Target& target) const {
    constexpr double cycles_per_step = 64, cycles_to_copy = 2, cycles_to_store = 80;
    const int64_t row_tiles = divide_up(rows_.typical(), tile_side),
                  blocks = divide_up(row_tiles, block);
    const double epilogue = epilogue_cost(Nest(stage_), form_.column, tile_lanes) /
                            target.fmas_per_cycle * real(tile_side * tile_side / tile_lanes);
    const double busy =
        real(row_tiles * panels_) * (real(steps_) * cycles_per_step + cycles_to_store + epilogue) +
        real(rows_.typical() * parts * terms_ / tile_lanes) * cycles_to_copy;
    const double panel_bytes = real(steps_ * tile_side * TileProduct::step_bytes),
                 weight_bytes = panel_bytes * real(panels_);
    const double memory =
        cycles_to_fetch(weight_bytes * real(row_tiles), panel_bytes * real(block + 1), target) +
        cycles_to_fetch(weight_bytes * real(blocks - 1), weight_bytes / real(parts), target);
    return (busy + memory) * busiest_share(blocks * parts, target.threads) +
           cycles_to_stream(weight_bytes / real(parts), 0, false);
  }

  // Terms go by their taps, and then by their channel.
  std::vector<Var> term_axes() const {
    std::vector<Var> axes = form_.depth;
    std::rotate(axes.begin(), axes.begin() + 1, axes.end());
    return axes;
  }

  Packing pack() const {
    const int64_t in_lane = dot_terms(type_);
    const Shape shape{panels_, steps_, 2, step_terms_ / in_lane, tile_lanes, in_lane};
    const Buffer packed("packed", form_.vectors.buffer.dtype(), shape);
    const std::vector<Var> at = make_axes(shape);
    const Index column = at[0] * tile_side + at[2] * tile_lanes + at[4],
                term = at[1] * step_terms_ + at[3] * in_lane + at[5];
    Substitution places = point_of(term_axes(), term);
    places.emplace(form_.column, column);
    const Expr weight = guard(is_less(column, form_.column.extent()) && is_less(term, terms_),
                              load(form_.vectors.buffer, substitute(form_.vectors.indices, places)),
                              constant(packed.dtype(), 0.0));
    return {packed, {{at, {{packed, to_indices(at), weight}}}}};
  }

  // Rows beyond the last are left as they are, since their totals are never read.
  Stmt gather(const Buffer& copy, const Index& first, const Index& count) const {
    const Var row = Var::axis("row", copy.shape()[0] * tile_side),
              lane = Var::axis("lane", tile_lanes);
    const auto fill = [&](const Var& vector, const Index& start, const Expr& value) {
      const Indices place{floor_div(row, tile_side), start + vector * tile_lanes + lane,
                          mod(row, tile_side)};
      return make_for(vector, LoopKind::serial,
                      make_for(lane, LoopKind::vector, make_store({{copy, place, value}})));
    };
    const Var& channel = form_.depth[0];
    const std::vector<Var> taps(form_.depth.begin() + 1, form_.depth.end());
    const Var vector = Var::axis("vector", floor_div(channel.extent(), tile_lanes)),
              spare = Var::axis("spare", (steps_ * step_terms_ - terms_) / tile_lanes);
    Substitution places = point_of(form_.rows, first + row);
    places.emplace(channel, vector * tile_lanes + lane);
    Stmt line = fill(vector, flatten(to_indices(taps), extents_of(taps)) * channel.extent(),
                     load(form_.scalars.buffer, substitute(form_.scalars.indices, places)));
    for (auto tap = taps.rbegin(); tap != taps.rend(); ++tap)
      line = make_for(*tap, LoopKind::serial, line);
    return make_for(row, count, LoopKind::serial,
                    make_block({line, fill(spare, terms_, constant(type_, 0.0))}));
  }

  Stmt write(const Buffer& totals, const Index& first_row, const Index& first_column) const {
    const Var row = Var::axis("row", tile_side), half = Var::axis("half", 2),
              lane = Var::axis("lane", tile_lanes);
    const Index column = half * tile_lanes + lane, left = form_.column.extent() - first_column;
    Substitution places = point_of(form_.rows, first_row + row);
    places.emplace(form_.column, first_column + column);
    Rewriter with_totals(places, [&](const Expr& x) {
      return x.as<Reduced>() ? std::optional(load(totals, {row, column})) : std::nullopt;
    });
    const auto within = [&](int64_t unit, const Index& rest) {
      return mod(form_.column.extent(), unit) == 0 ? Index(unit) : min(unit, rest);
    };
    Stmt body = make_for(lane, within(tile_lanes, left - half * tile_lanes), LoopKind::vector,
                         make_store(rewrite(stage_.writes, with_totals)));
    body = make_for(half, ceil_div(within(tile_side, left), tile_lanes), LoopKind::serial, body);
    return make_for(row, min(tile_side, rows_ - first_row), LoopKind::serial, body);
  }

  Stage stage_;
  Contraction form_;
  DType type_ = form_.scalars.buffer.dtype();
  Index rows_ = product(extents_of(form_.rows));
  int64_t terms_ = product(extents_of(form_.depth)).constant();
  int64_t step_terms_ = TileProduct::step_bytes / size_bytes(type_);
  int64_t steps_ = divide_up(terms_, step_terms_);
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
