#include "schedule/cpu/minimal_filter.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace burnish::cpu {
namespace {

// Points on both sides of 1 in size keep their powers close together, and with them the errors.
std::vector<double> positive_points(int64_t points) {
  if (points == 4) return {1};
  if (points == 6) return {0.625, 1.5};
  return {0.5, 1, 2};
}

// The sum of coefficient * value, with no multiplication by 0 or 1.
Expr weighted_sum(std::vector<std::pair<double, Expr>> terms) {
  std::erase_if(terms, [](const auto& term) { return term.first == 0; });
  std::ranges::stable_partition(terms, [](const auto& term) { return term.first == 1; });
  std::optional<Expr> sum;
  for (const auto& [coefficient, value] : terms) {
    const Expr factor = constant(value.dtype(), coefficient);
    if (!sum)
      sum = coefficient == 1 ? value : factor * value;
    else if (std::abs(coefficient) == 1)
      sum = coefficient > 0 ? *sum + value : *sum - value;
    else
      sum = call(Fn::fma, {factor, value, *sum});
  }
  return sum.value();
}

// The terms of one parity of a polynomial in `values`, divided by `scale`.
Expr half_of(const std::vector<double>& polynomial, size_t parity, double scale,
             const Exprs& values) {
  std::vector<std::pair<double, Expr>> terms;
  for (size_t degree = parity; degree < polynomial.size(); degree += 2)
    terms.emplace_back(polynomial[degree] / scale, values[degree]);
  return weighted_sum(terms);
}

}  // namespace

bool MinimalFilter::exists(int64_t results, int64_t taps) {
  const int64_t points = results + taps - 1;
  return results > 1 && taps > 1 && points % 2 == 0 && points <= 8;
}

MinimalFilter::MinimalFilter(int64_t results, int64_t taps)
    : results_(results), taps_(taps), finite_{0} {
  ensure(exists(results, taps), "the filter has points");
  for (const double point : positive_points(points()))
    finite_.insert(finite_.end(), {point, -point});
}

std::vector<double> MinimalFilter::vanishing_polynomial(size_t left_out) const {
  std::vector<double> polynomial{1};
  for (size_t i = 0; i < finite_.size(); ++i) {
    if (i == left_out) continue;
    polynomial.insert(polynomial.begin(), 0);
    for (size_t degree = 0; degree + 1 < polynomial.size(); ++degree)
      polynomial[degree] -= finite_[i] * polynomial[degree + 1];
  }
  return polynomial;
}

Exprs MinimalFilter::inputs_at_points(const Exprs& inputs) const {
  Exprs values{half_of(vanishing_polynomial(0), 0, 1, inputs)};
  for (size_t i = 1; i < finite_.size(); i += 2) {
    const std::vector<double> polynomial = vanishing_polynomial(i);
    const Expr even = half_of(polynomial, 0, 1, inputs),
               odd = half_of(polynomial, 1, finite_[i], inputs);
    for (const double point : {finite_[i], finite_[i + 1]})
      values.push_back(weighted_sum({{1, even}, {point, odd}}));
  }
  values.push_back(half_of(vanishing_polynomial(finite_.size()), 1, 1, inputs));
  return values;
}

Exprs MinimalFilter::weights_at_points(const Exprs& weights) const {
  Exprs values;
  for (const double point : finite_) {
    double scale = 1;
    for (const double other : finite_) scale *= other == point ? 1 : point - other;
    std::vector<std::pair<double, Expr>> terms;
    for (int64_t tap = 0; tap < taps_; ++tap)
      terms.emplace_back(std::pow(point, tap) / scale, weights[tap]);
    values.push_back(weighted_sum(terms));
  }
  values.push_back(weights.back());
  return values;
}

Exprs MinimalFilter::from_points(const Exprs& products) const {
  Exprs sums, differences, values;
  for (size_t i = 1; i < finite_.size(); i += 2) {
    sums.push_back(products[i] + products[i + 1]);
    differences.push_back(products[i] - products[i + 1]);
  }
  for (int64_t result = 0; result < results_; ++result) {
    std::vector<std::pair<double, Expr>> terms{{result == 0 ? 1 : 0, products.front()},
                                               {result == results_ - 1 ? 1 : 0, products.back()}};
    for (size_t pair = 0; pair < sums.size(); ++pair)
      terms.emplace_back(std::pow(finite_[2 * pair + 1], result),
                         (result % 2 == 0 ? sums : differences)[pair]);
    values.push_back(weighted_sum(terms));
  }
  return values;
}

}  // namespace burnish::cpu
