// `--precision`: the model in narrower numbers, and what that costs.
#pragma once

#include <string>
#include <vector>

#include "frontend/load.h"
#include "target/target.h"

namespace burnish {

// Against the float model, over the calibration samples.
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

  int64_t samples = 0;
  std::vector<Output> outputs;
  std::vector<Layer> layers;  // All that are quantised, the worst first.
};

// load_model(), in the precision that the source asks for. int8 runs the model on this machine,
// and `errors` run it many times more. VTA has only its own int8, and fills in no `errors`.
Graph load_in_precision(const ModelSource& source, const Target& target,
                        QuantizationErrors* errors = nullptr);

}  // namespace burnish
