// Winograd's minimal filtering algorithm F(m, r), along one axis.
//
// The `m` results of a filter of `r` taps take m * r multiplications. Seen as the transpose of a
// product of polynomials, which is fixed by its values at m + r - 1 points, they take m + r - 1:
//
//   results = from_points(weights_at_points(taps) * inputs_at_points(inputs))
//
// The points are 0, pairs +p and -p, whose rows share their even and odd halves, and infinity if
// one is left. A filter with a stride is the sum of one without for each phase of its taps. See
// Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks".
#pragma once

#include <functional>
#include <vector>

#include "ir/expr.h"
#include "target/traffic.h"

namespace burnish {

class MinimalFilter {
 public:
  MinimalFilter(int64_t results, int64_t taps, int64_t stride);

  int64_t results() const { return results_; }
  int64_t taps() const { return taps_; }
  int64_t inputs() const { return stride_ * (results_ - 1) + taps_; }
  int64_t points() const { return phases() * (results_ - 1) + taps_; }
  // Of one phase. Rounding errors grow quickly with it.
  int64_t most_points() const { return results_ + taps_of(0) - 1; }

  Exprs inputs_at_points(const Exprs& inputs) const;
  Exprs weights_at_points(const Exprs& weights) const;
  Exprs from_points(const Exprs& products) const;

 private:
  int64_t phases() const { return std::min(stride_, taps_); }
  int64_t taps_of(int64_t phase) const { return divide_up(taps_ - phase, stride_); }
  Exprs in_phase(const Exprs& values, int64_t phase, int64_t count) const;

  int64_t results_;
  int64_t taps_;
  int64_t stride_;
};

// One for each axis of a tile.
using Filters = std::vector<MinimalFilter>;
using FilterSize = int64_t (MinimalFilter::*)() const;
using FilterStep = Exprs (MinimalFilter::*)(const Exprs&) const;

Shape sizes_of(const Filters& filters, FilterSize size);

// A grid of `element`s, with each line replaced by its filter's `step` of it, along one axis after
// another. Both grids are row-major.
Exprs along_each_axis(const Filters& filters, FilterSize size, FilterStep step,
                      const std::function<Expr(const Indices&)>& element);

}  // namespace burnish
