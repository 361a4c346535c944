// A contraction with constant weights in Strassen's way: seven products of half the size in place
// of eight, nested `levels` deep. The other knobs are in transformed.cpp. At no depth at all, what
// is left is a plain product that reads its rows from a compact copy.
//
// The algorithm adds rows to rows, channels to channels and columns to columns, and each would
// inherit the rounding errors of a larger one. So all three are first brought to one size by powers
// of two, which is exact; see Ballard et al., "Improving the Numerical Stability of Fast Matrix
// Multiplication". An infinity or a NaN is kept out of the sums, and makes its own row or column
// NaN.
#include <algorithm>
#include <cmath>
#include <limits>

#include "schedule/cpu/access.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/transformed.h"

namespace burnish::cpu {
namespace {

// Each takes or gives the quadrants of a matrix in reading order.
Exprs left_factors(size_t /*level*/, const Exprs& a) {
  return {a[0] + a[3], a[2] + a[3], a[0], a[3], a[0] + a[1], a[2] - a[0], a[1] - a[3]};
}

Exprs right_factors(size_t /*level*/, const Exprs& b) {
  return {b[0] + b[3], b[0], b[1] - b[3], b[2] - b[0], b[3], b[0] + b[1], b[2] + b[3]};
}

Exprs from_products(size_t /*level*/, const Exprs& m) {
  return {(m[0] + m[3]) + (m[6] - m[4]), m[2] + m[4], m[1] + m[3], (m[0] - m[1]) + (m[2] + m[5])};
}

// The row and the column of the block that lies in these quadrants, the coarsest first.
std::pair<int64_t, int64_t> block_at(const Indices& quadrants) {
  int64_t row = 0, column = 0;
  for (const Index& quadrant : quadrants) {
    row = 2 * row + quadrant.constant() / 2;
    column = 2 * column + quadrant.constant() % 2;
  }
  return {row, column};
}

Expr real(double value) { return constant(DType::f32, value); }
Expr magnitude(const Expr& x) { return call(Fn::abs, {x}); }

Expr finite_or_zero(const Expr& x) {
  return select(call(Fn::less, {magnitude(x), real(INFINITY)}), x, real(0));
}

// The first index of a buffer of scales.
constexpr int64_t scale = 0, inverse = 1;

// A scale is the power of two at or below a size: 0 if that is subnormal, and NaN if it is not
// finite.
Stage write_scales(const Buffer& scales, const std::vector<Var>& axes, const Expr& size) {
  const Expr exponent =
      call(Fn::bit_and, {bitcast(DType::i32, size), constant(DType::i32, double{0xff << 23})});
  const Expr power = bitcast(DType::f32, exponent) + size * real(0);
  const auto at = [&](int64_t first) {
    Indices indices = to_indices(axes);
    indices.insert(indices.begin(), first);
    return indices;
  };
  return {axes,
          {{scales, at(scale), power},
           {scales, at(inverse),
            real(1) / call(Fn::max, {power, real(std::numeric_limits<float>::min())})}}};
}

// A contraction as a product of two matrices, each cut into `side` by `side` blocks. The rows of a
// block are every `side`th, so that a tile is a few neighbours. Each tap of a window has its
// channels cut apart from the others'.
class Strassen {
 public:
  Strassen(Contraction form, int64_t levels)
      : form_(std::move(form)), levels_(levels), side_(int64_t{1} << levels) {}

  int64_t side() const { return side_; }
  int64_t points() const { return product(Shape(levels_, 7)).constant(); }
  Index tiles() const { return ceil_div(product(extents_of(form_.rows)), side_); }
  Index channels() const { return floor_div(product(extents_of(form_.depth)), side_); }
  Index columns() const { return ceil_div(form_.column.extent(), side_); }

  ScheduledLoops apply(const Stage& stage, const Knobs& knobs, const Target& target) const {
    ScheduledLoops loops =
        apply_transformed({transform_weights(), transform_inputs(), transform_products(stage),
                           products_, levels_ > 0 ? std::optional(scale_rows()) : std::nullopt},
                          knobs, target);
    if (levels_ == 0) return loops;
    loops.packings.push_back({channel_scales_, {scale_channels()}});
    loops.packings.push_back({column_scales_, {scale_columns()}});
    return loops;
  }

 private:
  Substitution row_at(const Index& tile, const Index& within) const {
    const Shape extents = extents_of(form_.rows);
    const Indices indices = unflatten(tile * side_ + within, extents);
    Substitution places;
    for (size_t i = 0; i < indices.size(); ++i) places.emplace(form_.rows[i], indices[i]);
    return places;
  }

  // A term is numbered by its block, then by its taps, and then by its channel.
  Substitution term_at(const Index& term) const {
    Shape extents = extents_of(form_.depth);
    extents.push_back(floor_div(extents[0], side_));
    extents[0] = side_;
    const Indices indices = unflatten(term, extents);
    Substitution places{{form_.depth[0], indices[0] * extents.back() + indices.back()}};
    for (size_t i = 1; i < form_.depth.size(); ++i) places.emplace(form_.depth[i], indices[i]);
    return places;
  }

  // Rows and columns beyond the last repeat it.
  Expr input(const Index& tile, const Index& within, const Index& term) const {
    Substitution places = term_at(term);
    for (const auto& [row, place] : row_at(tile, within))
      places.emplace(row, min(place, row.extent() - 1));
    return load(form_.scalars.buffer, substitute(form_.scalars.indices, places));
  }

  Expr weight(const Index& term, const Index& column) const {
    Substitution places = term_at(term);
    places.emplace(form_.column, min(column, form_.column.extent() - 1));
    return load(form_.vectors.buffer, substitute(form_.vectors.indices, places));
  }

  Stage scale_channels() const {
    const Var term = Var::axis("term", side_ * channels());
    const Expr largest = reduce(Reducer::max, {form_.column.extent()}, [&](const Indices& at) {
      return finite_or_zero(magnitude(weight(term, at[0])));
    });
    return write_scales(channel_scales_, {term}, largest);
  }

  Stage scale_columns() const {
    const Var column = Var::axis("column", side_ * columns());
    const Expr largest = reduce(Reducer::max, {side_ * channels()}, [&](const Indices& at) {
      return magnitude(weight(at[0], column) * load(channel_scales_, {inverse, at[0]}));
    });
    return write_scales(column_scales_, {column}, largest);
  }

  Stage scale_rows() const {
    const Var tile = Var::axis("tile", tiles()), within = Var::axis("within", side_);
    const Expr size = reduce(Reducer::sum, {side_ * channels()}, [&](const Indices& at) {
      return magnitude(input(tile, within, at[0]) * load(channel_scales_, {scale, at[0]}));
    });
    return write_scales(row_scales_, {tile, within}, size);
  }

  Stage transform_weights() const {
    const Var column = Var::axis("column", columns()), channel = Var::axis("channel", channels());
    const Exprs blocks = grid_of(quadrants(), [&](const Indices& at) {
      const auto [down, across] = block_at(at);
      const Index term = down * channels() + channel, place = across * columns() + column;
      if (levels_ == 0) return weight(term, place);
      return finite_or_zero(weight(term, place) * load(channel_scales_, {inverse, term}) *
                            load(column_scales_, {inverse, place}));
    });
    return write_weights(column, channel, along_each_axis(blocks, quadrants(), right_factors));
  }

  Stage transform_inputs() const {
    const Var tile = Var::axis("tile", tiles()), channel = Var::axis("channel", channels());
    const Exprs blocks = grid_of(quadrants(), [&](const Indices& at) {
      const auto [down, across] = block_at(at);
      const Index term = across * channels() + channel;
      if (levels_ == 0) return input(tile, down, term);
      return finite_or_zero(input(tile, down, term) * load(channel_scales_, {scale, term}) *
                            load(row_scales_, {inverse, tile, down}));
    });
    return write_points("inputs", tile, channel,
                        along_each_axis(blocks, quadrants(), left_factors));
  }

  Stage transform_products(const Stage& stage) const {
    const Var tile = Var::axis("tile", tiles()), column = Var::axis("column", columns());
    const Shape sevens(levels_, 7);
    const Exprs totals =
        along_each_axis(grid_of(sevens,
                                [&](const Indices& at) {
                                  return load(products_, {flatten(at, sevens), tile, column});
                                }),
                        sevens, from_products);
    Stage outputs{{tile, column}};
    for (int64_t i = 0; i < std::ssize(totals); ++i) {
      const auto [down, across] = block_at(unflatten(i, quadrants()));
      const Index place = across * columns() + column;
      Substitution places = row_at(tile, down);
      places.emplace(form_.column, place);
      const Expr total = levels_ == 0 ? totals[i]
                                      : totals[i] * load(column_scales_, {scale, place}) *
                                            load(row_scales_, {scale, tile, down});
      std::ranges::move(writes_at(stage, places, total), std::back_inserter(outputs.writes));
    }
    return outputs;
  }

  Shape quadrants() const { return to_shape(std::vector<int64_t>(levels_, 4)); }

  Contraction form_;
  int64_t levels_;
  int64_t side_;
  Buffer channel_scales_{"channel_scales", DType::f32, {2, side_ * channels()}};
  Buffer column_scales_{"column_scales", DType::f32, {2, side_ * columns()}};
  Buffer row_scales_{"row_scales", DType::f32, {2, tiles(), side_}};
  Buffer products_{"products", DType::f32, {points(), tiles(), columns()}};
};

}  // namespace

std::vector<Choice> list_strassens(const Kernel& kernel, const Target& target) {
  // A product of fewer rows, channels or columns spends more on the transforms than it saves.
  constexpr int64_t fewest_tiles = 8, fewest_vectors = 4;
  const int64_t lanes = target.lanes(DType::f32);
  const std::optional<Contraction> form = find_contraction(kernel, lanes);
  if (!form || !is_transformable(*form, lanes)) return {};
  const Nest nest(kernel.stages[0]);
  const double epilogue = epilogue_cost(nest, form->column, lanes);
  const bool is_blocked = std::ranges::any_of(
      kernel.outputs, [](const Buffer& output) { return output.layout().blocking.has_value(); });

  std::vector<Choice> choices;
  // A second level would triple the weights, and spends on its transforms what it saves.
  for (const int64_t levels : {0, 1}) {
    const Strassen blocks(*form, levels);
    const auto is_whole = [&](const Var& axis) {
      return mod(axis.extent(), blocks.side() * lanes) == 0;
    };
    const int64_t vectors = divide_up(blocks.columns().constant(), lanes);
    if (!is_whole(form->depth[0]) || (is_blocked && !is_whole(form->column)) ||
        blocks.tiles().typical() < fewest_tiles ||
        std::min(vectors, blocks.channels().constant() / lanes) < fewest_vectors)
      break;
    // A run may have far fewer rows than is typical, and would then wait for the larger weights.
    if (levels > 0 && !blocks.tiles().is_constant()) break;
    const auto points = static_cast<double>(blocks.points()),
               area = static_cast<double>(blocks.side() * blocks.side());
    // The transforms wait for memory more than for their arithmetic.
    list_transformed(
        {.tiles = blocks.tiles(),
         .points = blocks.points(),
         .channels = blocks.channels().constant(),
         .vectors = vectors,
         .input_cycles = levels == 0 ? 6.0 : 140,
         .result_cycles = (levels == 0 ? 6 : 70) + area * epilogue / target.fmas_per_cycle,
         .work_share = points / area / static_cast<double>(blocks.side())},
        {{"levels", levels}}, target, choices);
  }
  return choices;
}

ScheduledLoops apply_strassen(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return Strassen(find_contraction(kernel, target.lanes(DType::f32)).value(), knobs.at("levels"))
      .apply(kernel.stages[0], knobs, target);
}

}  // namespace burnish::cpu
