#include "frontend/tensorflow/import.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/tensorflow/control_flow.h"
#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/dilations.h"
#include "frontend/tensorflow/dropout.h"
#include "frontend/tensorflow/interface.h"
#include "frontend/tensorflow/run.h"
#include "frontend/tensorflow/walk.h"
#include "support/elements.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

// Only a conversion shows which arms of its branches a model needs, so this waits for one to fail.
UserError missing_operators(const Model& model, const Function& main) {
  std::set<NodeId> nodes;
  bool branches = false;
  for_each_function(model, main, [&](const Function& function) {
    for (const NodeId id : nodes_of(model, function)) {
      const Converter kind = model.nodes[id].convert;
      if (!kind) nodes.insert(id);
      branches |= kind == convert::branch || kind == convert::choose;
    }
  });
  OperatorCounts counts;
  for (const NodeId id : nodes) ++counts[model.nodes[id].op];
  std::string cure =
      "export the model without them, start it after them by naming a tensor in --input-shapes, or "
      "end it before them with --output-names";
  if (branches) cure += ". If only training needs them, set its flag with --input-values";
  return unsupported_operators(counts, cure);
}

Value add_given_value(Graph& graph, const Interface::Input& input) {
  const DType dtype = input.type.need();
  const Tensor tensor(dtype, std::vector<int64_t>(input.shape ? input.shape->size() : 0, 1));
  const auto is_several = [](const DeclaredDim& dim) { return dim.size.value_or(1) != 1; };
  if (input.shape && std::ranges::any_of(*input.shape, is_several))
    throw UserError({.cause = fmt::format("it is {}, and not one number",
                                          describe_type(input.type.name, input.shape)),
                     .cure = "leave it out of --input-values"});
  const Scalar value = to_scalar(dtype, *input.value);
  if (!is_float(dtype) && static_cast<double>(value.integer) != *input.value)
    throw UserError({.cause = fmt::format("{} is no {} value", *input.value, input.type.name),
                     .cure = "correct it in --input-values"});
  store_element(tensor, 0, *input.value);
  return graph.add_constant(tensor);
}

// An input of a type that we lack is refused where it is read, so that a model which decodes a
// string is told of its decoder.
Items add_arguments(Graph& graph, const Interface& chosen, InputSizes sizes) {
  std::vector<DeclaredInput> declared;
  for (const Interface::Input& input : chosen.inputs) {
    if (input.type.dtype && !input.value)
      declared.push_back({input.name, *input.type.dtype, input.shape});
    else
      sizes.shapes.erase(input.name);
  }
  const Values given = add_inputs(graph, declared, sizes);
  auto next = given.begin();
  Items arguments;
  for (const Interface::Input& input : chosen.inputs) {
    const std::string place = "input " + quote(input.name);
    if (input.value)
      arguments.emplace_back(at_place(place, [&] { return add_given_value(graph, input); }));
    else if (input.type.dtype)
      arguments.emplace_back(*next++);
    else if (input.type.name == "resource")
      arguments.emplace_back(UserError({.where = place,
                                        .cause = "it is a variable, so the graph is not frozen",
                                        .cure = "export a SavedModel, or freeze the function with "
                                                "convert_variables_to_constants_v2"}));
    else
      arguments.emplace_back(unsupported_type(input.type.name).within(place));
  }
  return arguments;
}

std::vector<ModelSummary::Port> describe(const Model& model, const std::vector<ModelPort>& ports) {
  std::vector<ModelSummary::Port> described;
  for (const auto& [name, tensor] : ports) {
    const auto found = model.declarations.find(tensor);
    described.push_back({name, found == model.declarations.end()
                                   ? "?"
                                   : describe_type(found->second.type.name, found->second.shape)});
  }
  return described;
}

}  // namespace

Graph import_model(Model model, const ModelSource& source,
                   const std::set<std::string>& may_be_zero) {
  const Interface chosen = choose_interface(model, source);
  const Function main = chosen.function();
  restore_dilations(model, main.arguments);
  remove_dropout(model, main.arguments);
  for_each_function(model, main, [&](const Function& each) { restore_control_flow(model, each); });

  Graph graph;
  Known known;
  const Items arguments =
      add_arguments(graph, chosen, {chosen.shapes, source.typical_sizes, may_be_zero});
  Conversion conversion{model, StepLimit(std::ssize(model.nodes))};
  try {
    const Items results = run({conversion, graph, known}, main, arguments);
    for (size_t i = 0; i < results.size(); ++i)
      graph.add_output(chosen.outputs[i].name, at_place("output " + quote(chosen.outputs[i].name),
                                                        [&] { return as_tensor(results[i]); }));
  } catch (const UserError&) {
    if (conversion.lacks_operator) throw missing_operators(model, main);
    throw;
  }
  return graph;
}

void mention_overrides(const Model& model, const ModelSource& source) {
  const Interface chosen = choose_interface(model, source);
  for (const Interface::Input& input : chosen.inputs)
    mention_override(input.name, input.type.name, input.shape, chosen.shapes);
}

ModelSummary summarize(const Model& model) {
  std::vector<ModelPort> inputs = model.inputs;
  for (const auto& [tensor, declaration] : model.declarations)
    if (model.inputs.empty() && model.nodes[tensor.node].convert == convert::placeholder)
      inputs.push_back({model.name_of(tensor), tensor});
  return {.format = model.format,
          .inputs = describe(model, inputs),
          .outputs = describe(model, model.outputs),
          .operators = model.operators,
          .unsupported = {model.unsupported.begin(), model.unsupported.end()}};
}

}  // namespace burnish::tensorflow
