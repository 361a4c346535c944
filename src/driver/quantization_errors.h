// How far a quantised model is from the float one, over the calibration samples.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "driver/samples.h"

namespace burnish {

class Rehearsal;

struct QuantizationErrors {
  struct Output {
    std::string name;
    double rms_share;      // The error's root mean square, over the output's.
    double largest_share;  // The largest error, over the output's largest value.
  };

  struct Layer {
    std::string name;
    double share;  // Of the squared errors that the layers cause, each quantised alone.
  };

  int64_t samples = 0;  // Zero if nothing was measured.
  std::vector<Output> outputs;
  std::vector<Layer> layers;  // All that are quantised, the worst first. None for VTA.
};

// Runs `model` on each sample. `expected` has the outputs of the float `graph` for at least as
// many.
std::vector<QuantizationErrors::Output> measure_errors(
    Rehearsal& model, const Graph& graph, std::span<const Sample> samples,
    std::span<const std::vector<Tensor>> expected);

}  // namespace burnish
