#include "frontend/onnx/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "frontend/onnx/order.h"
#include "frontend/onnx/scope.h"
#include "frontend/onnx/survey.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

void check_operators(const OperatorCounts& counts, const Model& model) {
  if (const OperatorCounts missing = unsupported_among(counts, model); !missing.empty())
    throw unsupported_operators(
        missing,
        "export the model without them, end it before them with --output-names, or define them as "
        "your own operators in Python or C++");
}

OperatorCounts count_all_operators(const Model& model) {
  std::vector<const ModelNode*> nodes;
  for (const ModelNode& node : model.graph.nodes) nodes.push_back(&node);
  return count_operators(model, nodes);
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
      throw no_such_value("--output-names", name, names);
  return wanted;
}

std::string describe(const ModelPort& port) {
  return describe_type(element_type_name(port.element_type), port.shape);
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

void adopt_operators(Model& model, const OwnConverters& own) {
  std::vector<std::string> names;
  for (const auto& [op, count] : count_all_operators(model)) names.push_back(op);
  for (const auto& [op, function] : model.functions) names.push_back(op);
  for (const auto& [op, converter] : own) {
    if (std::ranges::count(names, op) == 0)
      throw UserError({.where = "operators",
                       .cause = fmt::format("no node of the model is a {}", quote(op)),
                       .cure = names.empty() ? "leave it out"
                                             : "leave it out, or write its domain, a dot and its "
                                               "name; the nearest is " +
                                                   quote(nearest(op, names))});
    model.functions.erase(op);
  }
  model.own = own;
}

Graph import_model(const Model& model, const ModelSource& source,
                   const std::set<std::string>& may_be_zero) {
  check_opset(model.opset);
  const std::vector<std::string> outputs = choose_outputs(model.graph, source.output_names);
  const std::vector<const ModelNode*> nodes = order_nodes(model.graph, outputs);
  Conversion conversion{model, StepLimit(expanded_size(model, nodes))};
  check_operators(count_operators(model, nodes), model);

  Graph interface;
  add_inputs(interface, declared_inputs(model.graph),
             {source.input_shapes, source.typical_sizes, may_be_zero});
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

void mention_overrides(const Model& model, const ModelSource& source) {
  for (const ModelPort& input : model.graph.inputs)
    mention_override(input.name, element_type_name(input.element_type), input.shape,
                     source.input_shapes);
}

ModelSummary summarize(const Model& model) {
  ModelSummary summary{.format = fmt::format("ONNX opset {}", model.opset)};
  for (const ModelPort& port : model.graph.inputs)
    summary.inputs.push_back({port.name, describe(port)});
  for (const ModelPort& port : model.graph.outputs)
    summary.outputs.push_back({port.name, describe(port)});
  summary.operators = count_all_operators(model);
  for (const auto& [op, count] : unsupported_among(summary.operators, model))
    summary.unsupported.push_back(op);
  return summary;
}

}  // namespace burnish::onnx
