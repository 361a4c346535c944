#include "passes/vta/round_weights.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace burnish::vta {
namespace {

double sum_of(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0);
}

// Appends the nearest whole numbers that add up to `total`: those with the largest fractions go up.
void round_to_sum(std::span<const double> numbers, double total, std::vector<double>& rounded) {
  std::vector<std::pair<double, size_t>> shortfalls;
  for (const double number : numbers) {
    const double below = std::floor(number);
    total -= below;
    if (below != number) shortfalls.emplace_back(below - number, rounded.size());
    rounded.push_back(below);
  }
  const auto end =
      shortfalls.begin() + std::clamp<int64_t>(std::llround(total), 0, std::ssize(shortfalls));
  std::ranges::nth_element(shortfalls, end);
  for (auto raised = shortfalls.begin(); raised != end; ++raised) ++rounded[raised->second];
}

}  // namespace

std::vector<double> round_weights(std::span<const double> weights, int64_t taps) {
  std::vector<double> sums, whole_sums, rounded;
  for (size_t first = 0; first < weights.size(); first += taps)
    sums.push_back(sum_of(weights.subspan(first, taps)));
  round_to_sum(sums, std::round(sum_of(sums)), whole_sums);
  for (size_t window = 0; window < sums.size(); ++window)
    round_to_sum(weights.subspan(window * taps, taps), whole_sums[window], rounded);
  return rounded;
}

}  // namespace burnish::vta
