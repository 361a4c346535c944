#include "schedule/minimal_filter.h"

#include <algorithm>
#include <cmath>

#include "schedule/grid.h"

namespace burnish {
namespace {

// Points on both sides of 1 in size keep their powers close together, and with them the errors.
// They come as 0, p1, -p1, p2, -p2...
std::vector<double> finite_points(int64_t points) {
  if (points <= 4) return {0, 1, -1};
  if (points <= 6) return {0, 0.625, -0.625, 1.5, -1.5};
  return {0, 0.5, -0.5, 1, -1, 2, -2};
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

// The product of (x - q) over the points q other than number `left_out`, from degree 0 up.
std::vector<double> vanishing_polynomial(const std::vector<double>& points, size_t left_out) {
  std::vector<double> polynomial{1};
  for (size_t i = 0; i < points.size(); ++i) {
    if (i == left_out) continue;
    polynomial.insert(polynomial.begin(), 0);
    for (size_t degree = 0; degree + 1 < polynomial.size(); ++degree)
      polynomial[degree] -= points[i] * polynomial[degree + 1];
  }
  return polynomial;
}

// These three are for a stride of 1, and more than one tap.

Exprs transform_inputs(const Exprs& inputs) {
  const std::vector<double> finite = finite_points(std::ssize(inputs));
  Exprs values{half_of(vanishing_polynomial(finite, 0), 0, 1, inputs)};
  for (size_t i = 1; i < finite.size(); i += 2) {
    const std::vector<double> polynomial = vanishing_polynomial(finite, i);
    const Expr even = half_of(polynomial, 0, 1, inputs),
               odd = half_of(polynomial, 1, finite[i], inputs);
    for (const double point : {finite[i], finite[i + 1]})
      values.push_back(weighted_sum({{1, even}, {point, odd}}));
  }
  if (finite.size() < inputs.size())
    values.push_back(half_of(vanishing_polynomial(finite, finite.size()), 1, 1, inputs));
  return values;
}

Exprs transform_weights(const Exprs& weights, int64_t points) {
  const std::vector<double> finite = finite_points(points);
  Exprs values;
  for (const double point : finite) {
    double scale = 1;
    for (const double other : finite) scale *= other == point ? 1 : point - other;
    std::vector<std::pair<double, Expr>> terms;
    for (int64_t tap = 0; tap < std::ssize(weights); ++tap)
      terms.emplace_back(std::pow(point, tap) / scale, weights[tap]);
    values.push_back(weighted_sum(terms));
  }
  if (std::ssize(finite) < points) values.push_back(weights.back());
  return values;
}

Exprs transform_products(const Exprs& products, int64_t results) {
  const std::vector<double> finite = finite_points(std::ssize(products));
  Exprs sums, differences, values;
  for (size_t i = 1; i < finite.size(); i += 2) {
    sums.push_back(products[i] + products[i + 1]);
    differences.push_back(products[i] - products[i + 1]);
  }
  for (int64_t result = 0; result < results; ++result) {
    const bool has_infinity = result == results - 1 && finite.size() < products.size();
    std::vector<std::pair<double, Expr>> terms{{result == 0 ? 1 : 0, products.front()},
                                               {has_infinity ? 1 : 0, products.back()}};
    for (size_t pair = 0; pair < sums.size(); ++pair)
      terms.emplace_back(std::pow(finite[2 * pair + 1], result),
                         (result % 2 == 0 ? sums : differences)[pair]);
    values.push_back(weighted_sum(terms));
  }
  return values;
}

void append(Exprs& all, const Exprs& more) { all.insert(all.end(), more.begin(), more.end()); }

}  // namespace

MinimalFilter::MinimalFilter(int64_t results, int64_t taps, int64_t stride)
    : results_(results), taps_(taps), stride_(stride) {}

Exprs MinimalFilter::in_phase(const Exprs& values, int64_t phase, int64_t count) const {
  Exprs some;
  for (int64_t i = 0; i < count; ++i) some.push_back(values.at(phase + i * stride_));
  return some;
}

Exprs MinimalFilter::inputs_at_points(const Exprs& inputs) const {
  Exprs values;
  for (int64_t phase = 0; phase < phases(); ++phase) {
    const Exprs own = in_phase(inputs, phase, results_ + taps_of(phase) - 1);
    append(values, taps_of(phase) == 1 ? own : transform_inputs(own));
  }
  return values;
}

Exprs MinimalFilter::weights_at_points(const Exprs& weights) const {
  Exprs values;
  for (int64_t phase = 0; phase < phases(); ++phase) {
    const Exprs own = in_phase(weights, phase, taps_of(phase));
    append(values, own.size() == 1 ? Exprs(results_, own[0])
                                   : transform_weights(own, results_ + taps_of(phase) - 1));
  }
  return values;
}

Exprs MinimalFilter::from_points(const Exprs& products) const {
  Exprs totals;
  auto next = products.begin();
  for (int64_t phase = 0; phase < phases(); ++phase) {
    const Exprs own(next, next + results_ + taps_of(phase) - 1);
    next += std::ssize(own);
    const Exprs values = taps_of(phase) == 1 ? own : transform_products(own, results_);
    if (phase == 0)
      totals = values;
    else
      std::ranges::transform(totals, values, totals.begin(), std::plus{});
  }
  return totals;
}

Shape sizes_of(const Filters& filters, FilterSize size) {
  Shape sizes;
  for (const MinimalFilter& filter : filters) sizes.emplace_back((filter.*size)());
  return sizes;
}

// Every round takes the lines of the first axis and lays their results along a new last one, so the
// axes end up in their old order.
Exprs along_each_axis(const Filters& filters, FilterSize size, FilterStep step,
                      const std::function<Expr(const Indices&)>& element) {
  const Shape shape = sizes_of(filters, size);
  Exprs grid = grid_of(shape, element);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const size_t lines = grid.size() / shape[axis].constant();
    Exprs next;
    for (size_t line = 0; line < lines; ++line) {
      Exprs values;
      for (size_t i = line; i < grid.size(); i += lines) values.push_back(grid[i]);
      for (const Expr& value : (filters[axis].*step)(values)) next.push_back(value);
    }
    grid = std::move(next);
  }
  return grid;
}

}  // namespace burnish
