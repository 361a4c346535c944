#include "driver/vta/quantize.h"

#include <fmt/format.h>

#include <algorithm>

#include "driver/observe.h"
#include "driver/rehearsal.h"
#include "passes/vta/offload.h"
#include "passes/vta/restore_floats.h"
#include "schedule/family.h"
#include "support/random.h"
#include "support/text.h"
#include "target/vta/vta.h"
#include "tune/model.h"

namespace burnish::vta {
namespace {

constexpr int made_up_samples = 4;
// Each takes a run of the simulator.
constexpr size_t most_checked_samples = 8;

Graph load_floats(const ModelSource& source, const Target& target) {
  if (source.precision != DType::f32 && source.precision != DType::i8)
    throw UserError(
        {.where = "--precision", .cause = "VTA computes only in int8", .cure = "leave it out"});
  return simplify_model(restore_floats(load_model(source)), target);
}

Survey require_layers(const Graph& graph, const ModelSource& source, const Config& config) {
  Survey survey = find_layers(graph, config);
  if (!survey.layers.empty()) return survey;
  Diagnosis problem{.where = printable(source.model),
                    .cause = "nothing in it can run on VTA",
                    .cure = "give --target llvm"};
  if (is_defined_in_code(source)) {
    problem.cause += ", as an operator of one's own stays on the host";
  } else if (survey.refusals.empty()) {
    problem.cause +=
        ", as it has no convolution, matrix product or pool outside branches and loops";
  } else {
    const auto& [name, why] = survey.refusals.back();
    problem.cause += fmt::format(": {} cannot, as {}", quote(name), why.cause);
    if (!why.cure.empty()) problem.cure = why.cure + ", or " + problem.cure;
  }
  throw UserError(problem);
}

// As `run` fills the inputs that it is not given.
std::vector<Sample> make_up_samples(const Graph& graph) {
  Random random(0);
  std::vector<Sample> samples(made_up_samples);
  for (Sample& sample : samples) {
    for (const Port& input : graph.inputs()) {
      const TensorType& type = graph.type(input.value);
      fill_uniform(sample.emplace_back(type.dtype, to_sizes(type.shape).value()), random, -1, 1);
    }
  }
  return samples;
}

Ranges require_deduced_ranges(const Graph& graph, const Survey& survey, const ModelSource& source) {
  Ranges ranges = deduce_ranges(graph);
  for (const Layer& layer : survey.layers)
    if (!ranges[layer.source].is_finite() || !ranges[layer.result].is_finite())
      throw UserError({.where = printable(source.model),
                       .cause = fmt::format("VTA computes in int8, and nothing in the model gives "
                                            "the ranges around {}",
                                            quote(layer.name)),
                       .cure = "add sample inputs with --calibration-data samples.npz"});
  return ranges;
}

// Whatever the target's host is, and even if it asks for the RTL.
Target fast_simulator_here(const Config& config) {
  Target target = Target::host();
  target.vta = std::make_shared<Vta>(Vta{config});
  return target;
}

}  // namespace

Graph load_quantized(const ModelSource& source, const Target& target, QuantizationErrors* errors) {
  const Config& config = target.vta->config;
  const Graph graph = load_floats(source, target);
  const Survey survey = require_layers(graph, source, config);
  const std::optional<Path>& data = source.calibration_data;
  if (!data && !is_built_in(source.model))
    return offload_layers(graph, survey.layers, require_deduced_ranges(graph, survey, source),
                          config);

  const std::vector<Sample> samples = data ? read_samples(*data, graph) : make_up_samples(graph);
  const std::vector<ScaledValue> values = survey.scaled_values();
  const Observation seen =
      observe(graph, values, samples, data ? name_of(*data) : printable(source.model));
  Ranges ranges(graph.value_count(), {0, 0});
  for (size_t i = 0; i < values.size(); ++i) ranges[values[i].id] = seen.ranges[i];
  Graph offloaded = offload_layers(graph, survey.layers, ranges, config);
  if (data && errors) {
    Rehearsal model(offloaded, fast_simulator_here(config));
    const auto checked = std::span(samples).first(std::min(samples.size(), most_checked_samples));
    *errors = {std::ssize(checked), measure_errors(model, graph, checked, seen.outputs)};
  }
  return offloaded;
}

Split split_model(const ModelSource& source, const Target& target) {
  const Config& config = target.vta->config;
  const Graph graph = load_floats(source, target);
  const Survey survey = require_layers(graph, source, config);
  Ranges ranges = deduce_ranges(graph);
  std::ranges::replace_if(ranges, std::not_fn(&ValueRange::is_finite), ValueRange{-1, 1});
  const burnish::Model model(offload_layers(graph, survey.layers, ranges, config), target);

  Split split{.tasks = distinct_kernels(model.plan(), target)};
  for (const PlannedKernel& planned : model.plan().kernels) {
    const auto refusal = std::ranges::find(survey.refusals, planned.name, &Survey::Refusal::name);
    const bool is_refused = refusal != survey.refusals.end() && !planned.kernel.stages.empty() &&
                            reduction_of(planned.kernel.stages[0].writes);
    split.kernels.push_back(
        {planned.name, planned.description, false, is_refused ? refusal->why.cause : ""});
  }
  for (const Task& task : split.tasks)
    if (const Family* family = find_family(task.space.front().schedule.family))
      for (const int use : task.uses) split.kernels[use].is_offloaded = family->is_offloaded;
  std::erase_if(split.tasks, std::not_fn(&Task::is_tunable));
  return split;
}

}  // namespace burnish::vta
