// Layers with seeded random weights, scaled so that activations stay near 1 at any depth.
#pragma once

#include "frontend/inputs.h"
#include "frontend/spell/windows.h"
#include "support/random.h"

namespace burnish::zoo {

// What follows a convolution.
enum class Offset : uint8_t { none, bias, batch_norm };

class Layers {
 public:
  explicit Layers(Graph& graph) : graph_(graph) {}

  // The float32 input "data", whose sizes the user may change.
  Value input(const std::vector<int64_t>& sizes, const InputSizes& given);

  // `gain` scales a batch norm's output.
  Value conv(Value x, int64_t channels, const spell::Sliding& sliding, Offset offset,
             int64_t groups = 1, double gain = 1);
  Value product(Value x, int64_t columns);  // With a matrix of weights.
  Value dense(Value x, int64_t features);
  Value max_pool(Value x, const spell::Sliding& sliding,
                 spell::Overhang overhang = spell::Overhang::drop);
  Value average_pool(Value x, const spell::Sliding& sliding);
  Value global_pool(Value x);  // To [batch, channels].

 private:
  void begin(std::string_view kind);
  Value uniform(const std::vector<int64_t>& shape, double low, double high);
  Value weights(const std::vector<int64_t>& shape, int64_t fan_in);

  Graph& graph_;
  Random random_{1};
  std::map<std::string, int> counts_;
};

}  // namespace burnish::zoo
