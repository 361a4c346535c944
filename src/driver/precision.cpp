#include "driver/precision.h"

#include <algorithm>
#include <cmath>

#include "driver/observe.h"
#include "driver/rehearsal.h"
#include "driver/vta/quantize.h"
#include "passes/pipeline.h"
#include "passes/quantize.h"
#include "support/console.h"
#include "support/elements.h"

namespace burnish {
namespace {

// Bounds the time that blaming the layers takes.
constexpr size_t runs_to_blame = 128;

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

class Calibration {
 public:
  Calibration(const Graph& graph, const Path& data)
      : graph_(graph),
        layers_(list_layers(graph)),
        samples_(read_samples(data, graph)),
        seen_(observe(graph, layers_, samples_, name_of(data))) {}

  Graph quantized() const { return quantize_layers(graph_, seen_.ranges); }

  QuantizationErrors errors() const {
    Rehearsal model(quantize_switchably(graph_, seen_.ranges));
    const Tensor switches(DType::boolean, {std::ssize(layers_)});
    const auto deviations = [&](size_t samples) {
      std::vector<Deviation> all(graph_.outputs().size());
      for (size_t i = 0; i < std::min(samples, samples_.size()); ++i) {
        Sample inputs = samples_[i];
        inputs.push_back(switches);
        const std::vector<Tensor> outputs = model.run(inputs);
        for (size_t j = 0; j < all.size(); ++j) all[j].add(seen_.outputs[i][j], outputs[j]);
      }
      return all;
    };

    QuantizationErrors errors{std::ssize(samples_)};
    std::ranges::fill(switches.bytes(), std::byte{1});
    for (const Deviation& own : deviations(samples_.size()))
      errors.outputs.push_back({graph_.outputs()[errors.outputs.size()].name,
                                std::sqrt(share_of(own.error_squares, own.squares)),
                                share_of(own.largest_error, own.largest)});
    double total = 0;
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      std::ranges::fill(switches.bytes(), std::byte{0});
      switches.bytes()[layer] = std::byte{1};
      double blame = 0;
      for (const Deviation& own : deviations(1 + runs_to_blame / layers_.size()))
        blame += share_of(own.error_squares, own.squares);
      errors.layers.push_back({layers_[layer].layer, blame});
      total += blame;
    }
    for (QuantizationErrors::Layer& layer : errors.layers)
      layer.share = share_of(layer.share, total);
    std::ranges::stable_sort(errors.layers, std::greater{}, &QuantizationErrors::Layer::share);
    return errors;
  }

 private:
  const Graph& graph_;
  std::vector<ScaledValue> layers_;
  std::vector<Sample> samples_;
  Observation seen_;
};

Graph in_int8(Graph graph, const ModelSource& source, const Target& target,
              QuantizationErrors* errors) {
  // Batch norms are folded first, or their scales would be rounded twice.
  graph = simplify_model(std::move(graph), target);
  if (list_layers(graph).empty()) {
    notice(
        "--precision int8 changes nothing, as the model has no float layer outside its branches "
        "and loops");
    return graph;
  }
  if (!source.calibration_data)
    throw UserError({.where = "--precision int8",
                     .cause = "it needs sample inputs, to find the range of each layer's",
                     .cure = "add --calibration-data samples.npz"});
  const Calibration calibration(graph, *source.calibration_data);
  if (errors) *errors = calibration.errors();
  return calibration.quantized();
}

}  // namespace

Graph load_in_precision(const ModelSource& source, const Target& target,
                        QuantizationErrors* errors) {
  if (target.vta) return vta::load_quantized(source, target);
  if (source.calibration_data && source.precision != DType::i8)
    throw UserError({.where = "--calibration-data",
                     .cause = "it applies only to --precision int8 and to --target vta",
                     .cure = "add one of those, or leave this out"});
  Graph graph = load_model(source);
  if (source.precision == DType::i8) return in_int8(std::move(graph), source, target, errors);
  graph.set_precision(source.precision);
  return graph;
}

}  // namespace burnish
