#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace burnish::vta {

// Rounds the weights of one output channel, which has `taps` for each input channel in turn.
//
// Inputs after a ReLU share their sign, and neighbouring pixels are alike, so the errors of weights
// add up unless they cancel. Each weight therefore goes to either neighbour, so that the sum of
// each window, and the sum of all, are right to within a step. A whole number stays as it is.
std::vector<double> round_weights(std::span<const double> weights, int64_t taps);

}  // namespace burnish::vta
