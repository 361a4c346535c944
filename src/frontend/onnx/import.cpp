#include "frontend/onnx/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/onnx/order.h"
#include "frontend/onnx/scope.h"
#include "frontend/onnx/survey.h"
#include "support/console.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

// How many nodes may be converted in all, since branches and loops are converted more than once.
constexpr int64_t steps_for_any_model = 100'000;
constexpr int64_t steps_for_each_node = 64;

void check_operators(const OperatorCounts& counts) {
  std::vector<std::string> missing = unsupported_among(counts);
  if (missing.empty()) return;
  for (std::string& op : missing)
    op = fmt::format("{} ({})", printable(op), count_of(counts.at(op), "node"));
  throw UserError(
      {.cause = fmt::format("unsupported operator{}: {}", missing.size() > 1 ? "s" : "",
                            fmt::join(missing, ", ")),
       .cure = "export the model without them, or end it before them with --output-names"});
}

std::vector<std::string> choose_outputs(const ModelGraph& model,
                                        const std::vector<std::string>& wanted) {
  std::vector<std::string> names = names_of(model.outputs);
  if (wanted.empty()) {
    if (!names.empty()) return names;
    throw UserError({.cause = "the model has no outputs", .cure = "name some with --output-names"});
  }
  for (const ModelPort& input : model.inputs) names.push_back(input.name);
  for (const ModelNode& node : model.nodes)
    names.insert(names.end(), node.outputs.begin(), node.outputs.end());
  for (const std::string& name : wanted)
    if (std::ranges::find(names, name) == names.end())
      throw UserError(
          {.where = "--output-names",
           .cause = fmt::format("the model has no value {}", quote(name)),
           .cure = names.empty() ? "check the model"
                                 : fmt::format("the nearest is {}", quote(nearest(name, names)))});
  return wanted;
}

std::string describe(const ModelPort& port) {
  if (!port.shape) return element_type_name(port.element_type);
  std::vector<std::string> dims;
  for (const auto& [size, name] : *port.shape)
    dims.push_back(size ? std::to_string(*size) : (name.empty() ? "?" : name));
  return fmt::format("{}[{}]", element_type_name(port.element_type), fmt::join(dims, ","));
}

std::vector<DeclaredInput> declared_inputs(const ModelGraph& model) {
  std::vector<DeclaredInput> declared;
  for (const ModelPort& input : model.inputs) {
    const auto dtype = [&] { return to_dtype(input.element_type); };
    declared.push_back({input.name, at_place("input " + quote(input.name), dtype), input.shape});
  }
  return declared;
}

}  // namespace

Graph import_model(const Model& model, const InputSizes& sizes,
                   const std::vector<std::string>& output_names) {
  check_opset(model.opset);
  const std::vector<std::string> outputs = choose_outputs(model.graph, output_names);
  const std::vector<const ModelNode*> nodes = order_nodes(model.graph, outputs);
  Conversion conversion{model,
                        steps_for_any_model + steps_for_each_node * expanded_size(model, nodes)};
  check_operators(count_operators(model, nodes));

  Graph interface;
  add_inputs(interface, declared_inputs(model.graph), sizes);
  Graph graph;
  conversion.guesses.search([&] {
    graph = interface.interface();
    Known known;
    Items inputs;
    for (const Port& input : graph.inputs()) inputs.emplace_back(Value{&graph, input.value});
    const Items results =
        Scope(conversion, graph, known, model.opset).run(model.graph, inputs, outputs);
    for (size_t i = 0; i < outputs.size(); ++i)
      graph.add_output(outputs[i], at_place("output " + quote(outputs[i]),
                                            [&] { return as_tensor(results[i]); }));
  });
  return graph;
}

// Many networks run at any size, but others have theirs built in where no shape rule sees it.
void mention_overrides(const Model& model, const InputShapes& shapes) {
  const auto agrees = [](const DeclaredDim& dim, int64_t size) {
    return dim.size.value_or(size) == size;
  };
  for (const ModelPort& input : model.graph.inputs)
    if (const auto given = shapes.find(input.name);
        given != shapes.end() && input.shape &&
        !std::ranges::equal(*input.shape, given->second, agrees))
      notice(fmt::format("input {} is declared as {}, and --input-shapes makes it {}",
                         quote(input.name), describe(input), format_shape(given->second)));
}

ModelSummary summarize(const Model& model) {
  ModelSummary summary{.format = fmt::format("ONNX opset {}", model.opset)};
  for (const ModelPort& port : model.graph.inputs)
    summary.inputs.push_back({port.name, describe(port)});
  for (const ModelPort& port : model.graph.outputs)
    summary.outputs.push_back({port.name, describe(port)});
  std::vector<const ModelNode*> nodes;
  for (const ModelNode& node : model.graph.nodes) nodes.push_back(&node);
  summary.operators = count_operators(model, nodes);
  summary.unsupported = unsupported_among(summary.operators);
  return summary;
}

}  // namespace burnish::onnx
