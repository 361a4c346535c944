#include "frontend/onnx/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/order.h"
#include "support/console.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

constexpr int64_t oldest_opset = 7;
constexpr int64_t newest_opset = 29;

using Counts = std::map<std::string, int>;

template <class Work>
auto within(const std::string& place, Work work) {
  try {
    return work();
  } catch (const UserError& error) {
    throw error.within(place);
  }
}

void count_operators(const ModelNode& node, Counts& counts) {
  ++counts[node.op];
  for (const ModelNode& inner : node.nested) ++counts[inner.op];
}

std::vector<std::string> unsupported_among(const Counts& counts) {
  std::vector<std::string> names;
  for (const auto& [op, count] : counts)
    if (!find_converter(op)) names.push_back(op);
  return names;
}

void check_opset(int64_t opset) {
  if (opset >= oldest_opset && opset <= newest_opset) return;
  throw UserError({.cause = fmt::format("the model has opset {}, and Burnish reads {} to {}", opset,
                                        oldest_opset, newest_opset),
                   .cure = "export it with one of those, or use onnx.version_converter"});
}

void check_operators(const std::vector<const ModelNode*>& nodes) {
  Counts counts;
  for (const ModelNode* node : nodes) count_operators(*node, counts);
  std::vector<std::string> missing = unsupported_among(counts);
  if (missing.empty()) return;
  for (std::string& op : missing)
    op = fmt::format("{} ({})", printable(op), count_of(counts.at(op), "node"));
  throw UserError(
      {.cause = fmt::format("unsupported operator{}: {}", missing.size() > 1 ? "s" : "",
                            fmt::join(missing, ", ")),
       .cure = "export the model without them, or end it before them with --output-names"});
}

std::vector<std::string> choose_outputs(const Model& model,
                                        const std::vector<std::string>& wanted) {
  std::vector<std::string> names;
  for (const ModelPort& output : model.outputs) names.push_back(output.name);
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

// Many networks run at any size, but others have theirs built in where no shape rule sees it.
void mention_overrides(const Model& model, const InputShapes& shapes) {
  const auto agrees = [](const DeclaredDim& dim, int64_t size) {
    return dim.size.value_or(size) == size;
  };
  for (const ModelPort& input : model.inputs)
    if (const auto given = shapes.find(input.name);
        given != shapes.end() && input.shape &&
        !std::ranges::equal(*input.shape, given->second, agrees))
      notice(fmt::format("input {} is declared as {}, and --input-shapes makes it {}",
                         quote(input.name), describe(input), format_shape(given->second)));
}

// The graph while it is built, and its values by their names in the model.
class Importer {
 public:
  Importer(const Model& model, Graph& graph) : model_(model), graph_(graph) {}

  void add_inputs(const InputShapes& shapes) {
    std::vector<DeclaredInput> declared;
    for (const ModelPort& input : model_.inputs) {
      const auto dtype = [&] { return to_dtype(input.element_type); };
      declared.push_back({input.name, within("input " + quote(input.name), dtype), input.shape});
    }
    const Values inputs = burnish::add_inputs(graph_, declared, shapes);
    for (size_t i = 0; i < inputs.size(); ++i) values_.emplace(declared[i].name, inputs[i]);
  }

  void convert(const ModelNode& node) {
    graph_.set_origin(node.name);
    std::vector<std::optional<Value>> inputs;
    for (const std::string& name : node.inputs)
      inputs.push_back(name.empty() ? std::nullopt : std::optional(find(name)));
    Call call(node, std::move(inputs), model_.opset, graph_, known_);
    const Values outputs = find_converter(node.op)(call);
    call.check_all_read();
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (i < outputs.size())
        values_.emplace(node.outputs[i], outputs[i]);
      else
        left_out_.emplace(node.outputs[i],
                          fmt::format("output {} of {} node {}", i + 1, node.op, quote(node.name)));
    }
  }

  Value find(const std::string& name) {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (left_out_.contains(name))
      throw UserError({.cause = left_out_.at(name) + " is not supported",
                       .cure = "export the model without it"});
    const Value constant = within("initializer " + quote(name), [&] {
      return graph_.add_constant(unpack(model_.initializers.at(name)));
    });
    return values_.emplace(name, constant).first->second;
  }

 private:
  const Model& model_;
  Graph& graph_;
  Known known_;
  std::unordered_map<std::string, Value> values_;
  std::map<std::string, std::string> left_out_;  // Optional outputs that converters did not give.
};

}  // namespace

Graph import_model(const Model& model, const InputShapes& shapes,
                   const std::vector<std::string>& output_names) {
  check_opset(model.opset);
  const std::vector<std::string> outputs = choose_outputs(model, output_names);
  const std::vector<const ModelNode*> nodes = order_nodes(model, outputs);
  check_operators(nodes);

  Graph graph;
  Importer importer(model, graph);
  importer.add_inputs(shapes);
  mention_overrides(model, shapes);
  for (const ModelNode* node : nodes)
    within(fmt::format("{} node {}", node->op, quote(node->name)),
           [&] { importer.convert(*node); });
  for (const std::string& name : outputs) graph.add_output(name, importer.find(name));
  return graph;
}

ModelSummary summarize(const Model& model) {
  ModelSummary summary{.format = fmt::format("ONNX opset {}", model.opset)};
  for (const ModelPort& port : model.inputs) summary.inputs.push_back({port.name, describe(port)});
  for (const ModelPort& port : model.outputs)
    summary.outputs.push_back({port.name, describe(port)});
  for (const ModelNode& node : model.nodes) count_operators(node, summary.operators);
  summary.unsupported = unsupported_among(summary.operators);
  return summary;
}

}  // namespace burnish::onnx
