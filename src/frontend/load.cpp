#include "frontend/load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frontend/foreign.h"
#include "frontend/onnx/import.h"
#include "frontend/onnx/read.h"
#include "frontend/zoo/networks.h"
#include "frontend/zoo/workloads.h"
#include "ir/print.h"
#include "support/file.h"
#include "support/text.h"

namespace burnish {
namespace {

// Runs `work`, and has its errors name the model.
template <class Work>
auto about(const ModelSource& source, Work work) {
  try {
    return work();
  } catch (const UserError& error) {
    throw error.within(printable(source.model));
  }
}

bool is_built_in(const ModelSource& source) {
  return source.model.starts_with("zoo:") || source.model.starts_with("op:");
}

Graph build(const ModelSource& source) {
  if (source.format || !source.output_names.empty())
    throw UserError({.where = source.format ? "--model-format" : "--output-names",
                     .cause = "it applies only to model files",
                     .cure = "leave it out"});
  const std::string name = source.model.substr(source.model.find(':') + 1);
  const InputSizes sizes{source.input_shapes, source.typical_sizes};
  return source.model.starts_with("zoo:") ? zoo::build_network(name, sizes)
                                          : zoo::build_workload(name, sizes);
}

onnx::Model read(const ModelSource& source) {
  if (source.format && *source.format != "onnx")
    throw UserError({.where = "--model-format",
                     .cause = fmt::format("Burnish cannot read {} models", quote(*source.format)),
                     .cure = "convert the model to ONNX, whose format is 'onnx'"});
  MappedFile file(source.model);
  return about(source, [&] {
    if (file.bytes().empty())
      throw UserError({.cause = "the file is empty", .cure = "export or download the model again"});
    if (!source.format) refuse_foreign(file.text());
    return onnx::read_model(std::move(file), source.model);
  });
}

// Shapes are simplified with the bounds of their symbols as they are made, so widening those bounds
// means starting again.
Graph convert(const onnx::Model& model, const ModelSource& source) {
  InputSizes sizes{source.input_shapes, source.typical_sizes};
  onnx::mention_overrides(model, sizes.shapes);
  Graph graph = onnx::import_model(model, sizes, source.output_names);
  sizes.may_be_zero = find_optional_dimensions(graph);
  if (!sizes.may_be_zero.empty()) graph = onnx::import_model(model, sizes, source.output_names);
  return graph;
}

Graph build_or_convert(const ModelSource& source) {
  if (is_built_in(source)) return about(source, [&] { return build(source); });
  const onnx::Model model = read(source);
  return about(source, [&] { return convert(model, source); });
}

std::vector<ModelSummary::Port> describe(const Graph& graph, const std::vector<Port>& ports) {
  std::vector<ModelSummary::Port> result;
  result.reserve(ports.size());
  for (const auto& [name, value] : ports) {
    const TensorType& type = graph.type(value);
    std::vector<std::string> dims;
    for (const Index& dim : type.shape) dims.push_back(to_string(dim));
    result.push_back({name, fmt::format("{}[{}]", to_string(type.dtype), fmt::join(dims, ","))});
  }
  return result;
}

}  // namespace

Graph load_model(const ModelSource& source) {
  Graph graph = build_or_convert(source);
  mention_typical_sizes(graph, source.typical_sizes);
  return graph;
}

ModelSummary summarize_model(const ModelSource& source) {
  ModelSummary summary;
  Graph graph;
  if (is_built_in(source)) {
    graph = build_or_convert(source);
    summary.format = source.model.substr(0, source.model.find(':'));
    for (const Node& node : graph.nodes()) ++summary.operators[node.op->name()];
  } else {
    const onnx::Model model = read(source);
    summary = onnx::summarize(model);
    try {
      graph = convert(model, source);
    } catch (const UserError& error) {
      summary.problem = error.what();
      return summary;
    }
  }
  summary.inputs = describe(graph, graph.inputs());
  summary.outputs = describe(graph, graph.outputs());
  return summary;
}

}  // namespace burnish
