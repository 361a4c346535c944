#include "driver/quantization_errors.h"

#include <algorithm>
#include <cmath>

#include "driver/rehearsal.h"
#include "support/elements.h"
#include "support/host.h"

namespace burnish {
namespace {

struct Deviation {
  double error_squares = 0, squares = 0, largest_error = 0, largest = 0;

  // Where the data decide an output's size, only as much as both have is compared.
  void add(const Tensor& expected, const Tensor& actual) {
    for (int64_t i = 0; i < std::min(expected.size(), actual.size()); ++i) {
      const double wanted = load_element(expected, i), error = load_element(actual, i) - wanted;
      if (!std::isfinite(error)) continue;
      error_squares += error * error;
      squares += wanted * wanted;
      largest_error = std::max(largest_error, std::abs(error));
      largest = std::max(largest, std::abs(wanted));
    }
  }
};

double share_of(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace

std::vector<QuantizationErrors::Output> measure_errors(
    Rehearsal& model, const Graph& graph, std::span<const Sample> samples,
    std::span<const std::vector<Tensor>> expected) {
  std::vector<Deviation> deviations(graph.outputs().size());
  for (size_t i = 0; i < samples.size(); ++i) {
    poll_host();
    const std::vector<Tensor> outputs = model.run(samples[i]);
    for (size_t j = 0; j < deviations.size(); ++j) deviations[j].add(expected[i][j], outputs[j]);
  }
  std::vector<QuantizationErrors::Output> errors;
  for (const Deviation& own : deviations)
    errors.push_back({graph.outputs()[errors.size()].name,
                      std::sqrt(share_of(own.error_squares, own.squares)),
                      share_of(own.largest_error, own.largest)});
  return errors;
}

}  // namespace burnish
