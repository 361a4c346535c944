#include "frontend/load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "frontend/common/errors.h"
#include "frontend/formats.h"
#include "frontend/onnx/import.h"
#include "frontend/onnx/read.h"
#include "frontend/own_parts.h"
#include "frontend/tensorflow/import.h"
#include "frontend/tensorflow/read.h"
#include "frontend/tflite/read.h"
#include "frontend/zoo/networks.h"
#include "frontend/zoo/workloads.h"
#include "ir/print.h"
#include "support/file.h"
#include "support/text.h"

namespace burnish {
namespace {

constexpr std::string_view saved_model_name = "saved_model.pb";

bool has_no_file(const ModelSource& source) {
  return is_defined_in_code(source) || is_built_in(source.model);
}

// For a flag that the model has no use for.
void refuse_if(bool is_given, std::string flag, std::string_view models) {
  if (!is_given) return;
  throw UserError({.where = std::move(flag),
                   .cause = fmt::format("it applies only to {}", models),
                   .cure = "leave it out"});
}

void refuse_signature(const ModelSource& source) {
  refuse_if(source.signature.has_value(), "--signature", "SavedModels and TFLite models");
}

void refuse_tensorflow_flags(const ModelSource& source) {
  refuse_if(!source.input_values.empty(), "--input-values", "TensorFlow and TFLite models");
  refuse_signature(source);
}

void refuse_own_operators(const ModelSource& source) {
  refuse_if(source.own && !source.own->converters.empty(), "operators", "ONNX models");
}

Graph build(const ModelSource& source) {
  refuse_own_operators(source);
  refuse_if(source.format.has_value(), "--model-format", "model files");
  refuse_if(!source.output_names.empty(), "--output-names", "model files");
  refuse_tensorflow_flags(source);
  if (is_defined_in_code(source)) return source.own->build();
  const std::string name = source.model.substr(source.model.find(':') + 1);
  const InputSizes sizes{source.input_shapes, source.typical_sizes};
  return source.model.starts_with("zoo:") ? zoo::build_network(name, sizes)
                                          : zoo::build_workload(name, sizes);
}

using ModelFile = std::variant<onnx::Model, tensorflow::Model>;

Path file_of(const ModelSource& source) {
  Path given = to_path(source.model);
  if (is_saved_model(given)) return given / saved_model_name;
  if (is_checkpoint(given))
    throw UserError({.where = name_of(given),
                     .cause = "it is a TensorFlow checkpoint, which holds weights alone",
                     .cure = std::string(freezing_cure)});
  if (std::error_code ignored; !std::filesystem::is_directory(given, ignored)) return given;
  throw UserError({.where = name_of(given),
                   .cause = fmt::format("it is a folder, with no {} in it", saved_model_name),
                   .cure = "name a model file, or the folder of a SavedModel"});
}

ModelFile read(const ModelSource& source) {
  const Path path = file_of(source);
  MappedFile file(path);
  return at_place(printable(source.model), [&]() -> ModelFile {
    const Format format = recognize_format(file.text(), source.format);
    if (format != Format::onnx) refuse_own_operators(source);
    if (format == Format::tflite) return tflite::read_model(std::move(file), source.signature);
    if (format == Format::saved_model)
      return tensorflow::read_saved_model(std::move(file), path.parent_path(), source.signature);
    if (format == Format::graph_def) {
      refuse_signature(source);
      return tensorflow::read_graph_def(std::move(file));
    }
    refuse_tensorflow_flags(source);
    onnx::Model model = onnx::read_model(std::move(file), path);
    if (source.own) onnx::adopt_operators(model, source.own->converters);
    return model;
  });
}

// Shapes are simplified with the bounds of their symbols as they are made, so widening those bounds
// means starting again.
Graph convert(const ModelFile& file, const ModelSource& source) {
  return std::visit(
      [&](const auto& model) {
        mention_overrides(model, source);
        Graph graph = import_model(model, source, {});
        const std::set<std::string> may_be_zero = find_optional_dimensions(graph);
        if (!may_be_zero.empty()) graph = import_model(model, source, may_be_zero);
        return graph;
      },
      file);
}

Graph build_or_convert(const ModelSource& source) {
  if (has_no_file(source)) return at_place(printable(source.model), [&] { return build(source); });
  const ModelFile model = read(source);
  return at_place(printable(source.model), [&] { return convert(model, source); });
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

bool is_defined_in_code(const ModelSource& source) { return source.own && source.own->build; }

bool is_built_in(std::string_view model) {
  return model.starts_with("zoo:") || model.starts_with("op:");
}

bool is_saved_model(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path / saved_model_name, ignored);
}

Graph load_model(const ModelSource& source) {
  Graph graph = build_or_convert(source);
  mention_typical_sizes(graph, source.typical_sizes);
  return graph;
}

ModelSummary summarize_model(const ModelSource& source) {
  ModelSummary summary;
  Graph graph;
  if (has_no_file(source)) {
    graph = build_or_convert(source);
    summary.format = source.model.substr(0, source.model.find(':'));
    for (const Node& node : graph.nodes()) ++summary.operators[node.op->name()];
  } else {
    const ModelFile model = read(source);
    summary = std::visit([](const auto& each) { return summarize(each); }, model);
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
