#include "driver/precision.h"

#include <algorithm>

#include "driver/observe.h"
#include "driver/rehearsal.h"
#include "driver/vta/quantize.h"
#include "passes/pipeline.h"
#include "passes/quantize.h"
#include "support/console.h"

namespace burnish {
namespace {

// Bounds the time that blaming the layers takes.
constexpr size_t runs_to_blame = 128;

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
    std::vector<Sample> samples = samples_;
    for (Sample& sample : samples) sample.push_back(switches);
    const auto measure = [&](size_t count) {
      return measure_errors(
          model, graph_, std::span(samples).first(std::min(count, samples.size())), seen_.outputs);
    };

    std::ranges::fill(switches.bytes(), std::byte{1});
    QuantizationErrors errors{std::ssize(samples), measure(samples.size())};
    double total = 0;
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      std::ranges::fill(switches.bytes(), std::byte{0});
      switches.bytes()[layer] = std::byte{1};
      double blame = 0;
      for (const QuantizationErrors::Output& own : measure(1 + runs_to_blame / layers_.size()))
        blame += own.rms_share * own.rms_share;
      errors.layers.push_back({layers_[layer].layer, blame});
      total += blame;
    }
    for (QuantizationErrors::Layer& layer : errors.layers)
      if (total > 0) layer.share /= total;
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
  if (target.vta) return vta::load_quantized(source, target, errors);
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
