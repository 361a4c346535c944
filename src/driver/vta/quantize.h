// A model for VTA: its layers in int8 on the accelerator, and the rest in float32 on the host.
#pragma once

#include "driver/quantization_errors.h"
#include "frontend/load.h"
#include "tune/task.h"

namespace burnish::vta {

// The ranges come from the source's samples, or else from the model's own quantisation. A built-in
// model makes up its samples. One with nothing to offload is a UserError. Only the source's own
// samples fill in `errors`.
Graph load_quantized(const ModelSource& source, const Target& target, QuantizationErrors* errors);

// Where each of a model's kernels runs. That does not depend on samples, so it needs none.
struct Split {
  struct Kernel {
    std::string name;  // The model's node. Any text.
    std::string description;
    bool is_offloaded;
    std::string reason;  // For which a product or a pool stays on the host.
  };

  std::vector<Kernel> kernels;
  std::vector<Task> tasks;
};

Split split_model(const ModelSource& source, const Target& target);

}  // namespace burnish::vta
