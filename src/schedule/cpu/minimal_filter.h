// Winograd's minimal filtering algorithm F(m, r), along one axis.
//
// The `m` results of a filter of `r` taps take m * r multiplications. Seen as the transpose of a
// product of polynomials, which is fixed by its values at m + r - 1 points, they take m + r - 1:
//
//   results = from_points(weights_at_points(taps) * inputs_at_points(inputs))
//
// The points are 0, infinity and pairs +p and -p, whose rows share their even and odd halves.
// See Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks".
#pragma once

#include <vector>

#include "ir/expr.h"

namespace burnish::cpu {

class MinimalFilter {
 public:
  // Whether rounding errors stay small enough in float32.
  static bool exists(int64_t results, int64_t taps);

  MinimalFilter(int64_t results, int64_t taps);

  int64_t results() const { return results_; }
  int64_t taps() const { return taps_; }
  int64_t points() const { return results_ + taps_ - 1; }

  Exprs inputs_at_points(const Exprs& inputs) const;
  Exprs weights_at_points(const Exprs& weights) const;
  Exprs from_points(const Exprs& products) const;

 private:
  // The product of (x - q) over the finite points q other than number `left_out`, from degree 0 up.
  std::vector<double> vanishing_polynomial(size_t left_out) const;

  int64_t results_;
  int64_t taps_;
  std::vector<double> finite_;  // 0, p1, -p1, p2, -p2...
};

}  // namespace burnish::cpu
