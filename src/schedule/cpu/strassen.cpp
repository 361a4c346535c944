// A contraction with constant weights in Strassen's way: seven products of half the size in place
// of eight. The knobs are in transformed.cpp. A second level would triple the weights, and spends
// on its transforms what it saves.
//
// The algorithm adds rows to rows, channels to channels and columns to columns, and each would
// inherit the rounding errors of a larger one. So all three are first brought to one size by powers
// of two, which is exact; see Ballard et al., "Improving the Numerical Stability of Fast Matrix
// Multiplication". A result's error still follows the largest term of any result in its row. An
// infinity or a NaN is kept out of the sums, and makes its own row or column NaN.
#include <algorithm>
#include <cmath>
#include <limits>

#include "schedule/cpu/families.h"
#include "schedule/cpu/matrices.h"
#include "schedule/cpu/tiling.h"
#include "schedule/grid.h"

namespace burnish::cpu {
namespace {

constexpr int64_t side = 2, points = 7;

// Each takes or gives the quadrants of a matrix in reading order.
Exprs left_factors(const Exprs& a) {
  return {a[0] + a[3], a[2] + a[3], a[0], a[3], a[0] + a[1], a[2] - a[0], a[1] - a[3]};
}

Exprs right_factors(const Exprs& b) {
  return {b[0] + b[3], b[0], b[1] - b[3], b[2] - b[0], b[3], b[0] + b[1], b[2] + b[3]};
}

Exprs from_products(const Exprs& m) {
  return {(m[0] + m[3]) + (m[6] - m[4]), m[2] + m[4], m[1] + m[3], (m[0] - m[1]) + (m[2] + m[5])};
}

Expr magnitude(const Expr& x) { return call(Fn::abs, {x}); }

Expr finite_or_zero(const Expr& x) {
  return select(call(Fn::less, {magnitude(x), float32(INFINITY)}), x, float32(0));
}

// The first index of a buffer of scales.
constexpr int64_t scale = 0, inverse = 1;

// A scale is the power of two at or below a size: 0 if that is subnormal, and NaN if it is not
// finite.
Stage write_scales(const Buffer& scales, const std::vector<Var>& axes, const Expr& size) {
  const Expr exponent =
      call(Fn::bit_and, {bitcast(DType::i32, size), constant(DType::i32, double{0xff << 23})});
  const Expr power = bitcast(DType::f32, exponent) + size * float32(0);
  const auto at = [&](int64_t first) {
    Indices indices = to_indices(axes);
    indices.insert(indices.begin(), first);
    return indices;
  };
  return {axes,
          {{scales, at(scale), power},
           {scales, at(inverse),
            float32(1) / call(Fn::max, {power, float32(std::numeric_limits<float>::min())})}}};
}

class Strassen {
 public:
  explicit Strassen(Matrices halves) : halves_(std::move(halves)) {}

  ScheduledLoops apply(const Knobs& knobs, const Target& target) const {
    ScheduledLoops loops = apply_transformed(
        {transform_weights(), transform_inputs(), transform_products(), products_, scale_rows()},
        knobs, target);
    loops.packings.push_back({channel_scales_, {scale_channels()}});
    loops.packings.push_back({column_scales_, {scale_columns()}});
    return loops;
  }

 private:
  Stage scale_channels() const {
    const Var term = Var::axis("term", side * halves_.channels());
    const Expr largest = reduce(Reducer::max, {side * halves_.columns()}, [&](const Indices& at) {
      return finite_or_zero(magnitude(halves_.weight(term, at[0])));
    });
    return write_scales(channel_scales_, {term}, largest);
  }

  Stage scale_columns() const {
    const Var column = Var::axis("column", side * halves_.columns());
    const Expr largest = reduce(Reducer::max, {side * halves_.channels()}, [&](const Indices& at) {
      return magnitude(halves_.weight(at[0], column) * load(channel_scales_, {inverse, at[0]}));
    });
    return write_scales(column_scales_, {column}, largest);
  }

  Stage scale_rows() const {
    const Var tile = Var::axis("tile", halves_.tiles()), within = Var::axis("within", side);
    const Expr size = reduce(Reducer::sum, {side * halves_.channels()}, [&](const Indices& at) {
      return magnitude(halves_.input(tile, within, at[0]) * load(channel_scales_, {scale, at[0]}));
    });
    return write_scales(row_scales_, {tile, within}, size);
  }

  Stage transform_weights() const {
    const Var column = Var::axis("column", halves_.columns()),
              channel = Var::axis("channel", halves_.channels());
    const Exprs quadrants = grid_of({side, side}, [&](const Indices& at) {
      const Index term = at[0] * channel.extent() + channel,
                  place = at[1] * column.extent() + column;
      return finite_or_zero(halves_.weight(term, place) * load(channel_scales_, {inverse, term}) *
                            load(column_scales_, {inverse, place}));
    });
    return write_weights(column, channel, right_factors(quadrants));
  }

  Stage transform_inputs() const {
    const Var tile = Var::axis("tile", halves_.tiles()),
              channel = Var::axis("channel", halves_.channels());
    const Exprs quadrants = grid_of({side, side}, [&](const Indices& at) {
      const Index term = at[1] * channel.extent() + channel;
      return finite_or_zero(halves_.input(tile, at[0], term) *
                            load(channel_scales_, {scale, term}) *
                            load(row_scales_, {inverse, tile, at[0]}));
    });
    return write_points("inputs", tile, channel, left_factors(quadrants));
  }

  Stage transform_products() const {
    const Var tile = Var::axis("tile", halves_.tiles()),
              column = Var::axis("column", halves_.columns());
    const Exprs quadrants = from_products(grid_of(
        {points}, [&](const Indices& at) { return load(products_, {at[0], tile, column}); }));
    Stage outputs{{tile, column}};
    for (int64_t i = 0; i < side * side; ++i) {
      const Index within = i / side, place = i % side * column.extent() + column;
      const Expr total = quadrants[i] * load(column_scales_, {scale, place}) *
                         load(row_scales_, {scale, tile, within});
      std::ranges::move(halves_.writes(tile, within, place, total),
                        std::back_inserter(outputs.writes));
    }
    return outputs;
  }

  Matrices halves_;
  Buffer channel_scales_{"channel_scales", DType::f32, {2, side * halves_.channels()}};
  Buffer column_scales_{"column_scales", DType::f32, {2, side * halves_.columns()}};
  Buffer row_scales_{"row_scales", DType::f32, {2, halves_.tiles(), side}};
  Buffer products_{"products", DType::f32, {points, halves_.tiles(), halves_.columns()}};
};

}  // namespace

std::vector<Choice> list_strassens(const Kernel& kernel, const Target& target) {
  // The transforms wait for memory more than for their arithmetic.
  constexpr double input_cycles = 100, result_cycles = 50;
  std::vector<Choice> choices;
  if (const auto halves = Matrices::find(kernel, side, target.lanes(DType::f32)))
    list_transformed(halves->sizes(points, input_cycles, result_cycles, target), {}, target,
                     choices);
  return choices;
}

ScheduledLoops apply_strassen(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return Strassen(Matrices::find(kernel, side, target.lanes(DType::f32)).value())
      .apply(knobs, target);
}

}  // namespace burnish::cpu
