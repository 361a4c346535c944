// The parts of a float model that VTA can run, once they are in integers.
#pragma once

#include <string>
#include <vector>

#include "ops/vta/packed_layer.h"
#include "passes/range.h"
#include "runtime/vta/config.h"

namespace burnish::vta {

// Which axis of a value holds its channels: the second of an image, or the last of a matrix.
enum class Form : uint8_t { image, matrix };

using PerChannel = std::vector<double>;

// A product or a pool, and the arithmetic on its result that needs no other channel or place.
struct Layer {
  // total = fn(total, numbers), or with a shortcut, total + shortcut * numbers.
  struct Step {
    Fn fn;  // add, min or max.
    PerChannel numbers;
    std::optional<ValueId> shortcut;
  };

  std::string name;   // The model's node. Any text.
  std::string label;  // "conv+bias+relu".
  Form form = Form::image;
  ValueId source = 0;
  const Tensor* weights = nullptr;
  std::optional<Reducer> pool;  // If it has no weights.
  std::array<ops::Sweep, 2> window;
  PerChannel gains;  // None is negative. They scale the sums, before the steps.
  std::vector<Step> steps;
  ValueId result = 0;
};

struct Survey {
  // A product or a pool that stays on the host.
  struct Refusal {
    std::string name;
    Diagnosis why;
  };

  std::vector<Layer> layers;
  std::vector<Refusal> refusals;

  // Their sources and results, which become bytes.
  std::vector<ScaledValue> scaled_values() const;
};

// `graph` has been simplified, and outlives the result. Its branches and loops are not searched.
Survey find_layers(const Graph& graph, const Config& config);

}  // namespace burnish::vta
