#include "frontend/tensorflow/variables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/walk.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

// How the names start of the operators that change a variable.
constexpr auto writers = std::to_array<std::string_view>(
    {"Apply", "Assign", "CountUpTo", "ResourceApply", "ResourceCountUpTo", "ResourceScatter",
     "ResourceSparseApply", "ResourceStridedSliceAssign", "SparseApply", "StridedSliceAssign"});

bool changes_variable(const ModelNode& node) {
  // Of TensorFlow 1's Scatter family, ScatterNd alone makes a new tensor.
  return (node.op.starts_with("Scatter") && node.op != "ScatterNd") ||
         std::ranges::any_of(writers,
                             [&](std::string_view start) { return node.op.starts_with(start); });
}

class RestoreTracer {
 public:
  RestoreTracer(Model& model, const std::map<std::string, StoredTensor>& saved)
      : model_(model), saved_(saved), steps_(std::ssize(model.nodes)) {}

  // `given` holds, for each argument of the function, the tensor of the main graph that it is.
  void follow(const Function& function, const Endpoints& given, int depth) {
    check_nesting(depth);
    std::map<Endpoint, Endpoint> outside;
    for (size_t i = 0; i < std::min(given.size(), function.arguments.size()); ++i)
      outside.emplace(function.arguments[i], given[i]);
    Endpoints roots;
    for (const NodeId node : function.after) roots.push_back({node, Endpoint::effect});
    const auto edges = [&](NodeId id) { return all_inputs_of(model_.nodes[id]); };

    for (const NodeId id : walk(model_, roots, {}, edges)) {
      steps_.count_step();
      const ModelNode& node = model_.nodes[id];
      const auto* callee = node.convert == convert::call ? node.find<FunctionId>("f") : nullptr;
      const bool assigns =
          (node.op == "Assign" || node.op == "AssignVariableOp") && node.inputs.size() == 2;
      if (!callee && !assigns) continue;
      Endpoints inputs;
      for (const Endpoint input : node.inputs) {
        const Endpoint origin = origin_of(model_, input);
        inputs.push_back(outside.contains(origin) ? outside.at(origin) : origin);
      }
      if (callee)
        follow(model_.function(*callee), inputs, depth + 1);
      else
        assign(model_.nodes[inputs[0].node], inputs[1]);
    }
  }

 private:
  void assign(ModelNode& variable, Endpoint source) {
    const ModelNode& reader = model_.nodes[source.node];
    if (variable.convert != convert::variable || reader.op != "RestoreV2" ||
        reader.inputs.size() < 2)
      return;
    const auto* names =
        model_.nodes[origin_of(model_, reader.inputs[1]).node].find<std::vector<std::string>>(
            "value");
    if (!names || source.output >= std::ssize(*names)) return;
    const std::string& name = (*names)[source.output];
    const auto found = saved_.find(name);
    variable.attributes["value"] =
        found != saved_.end()
            ? found->second
            : damaged_model(fmt::format("the saved variables lack {}", quote(name)));
  }

  Model& model_;
  const std::map<std::string, StoredTensor>& saved_;
  StepLimit steps_;
};

}  // namespace

void restore_variables(Model& model, NodeId restore,
                       const std::map<std::string, StoredTensor>& saved) {
  RestoreTracer(model, saved).follow({.after = {restore}}, {}, 0);
}

void find_effects(Model& model) {
  // Functions are numbered after the nodes, and pass an effect on from their nodes to their
  // callers.
  const size_t node_count = model.nodes.size();
  std::vector<std::vector<size_t>> followers(node_count + model.functions.size());
  std::vector<size_t> waiting;
  for (size_t id = 0; id < node_count; ++id) {
    const ModelNode& node = model.nodes[id];
    for (const NodeId before : node.after) followers[before].push_back(id);
    for (const FunctionId callee : node.functions())
      followers[node_count + static_cast<size_t>(callee)].push_back(id);
    if (changes_variable(node)) waiting.push_back(id);
  }
  for (size_t i = 0; i < model.functions.size(); ++i)
    for (const NodeId node : model.functions[i].after) followers[node].push_back(node_count + i);

  while (!waiting.empty()) {
    const size_t id = waiting.back();
    waiting.pop_back();
    if (id < node_count) model.nodes[id].has_effect = true;
    for (const size_t follower : std::exchange(followers[id], {})) waiting.push_back(follower);
  }
}

}  // namespace burnish::tensorflow
