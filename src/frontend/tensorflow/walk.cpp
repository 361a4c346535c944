#include "frontend/tensorflow/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "frontend/tensorflow/convert.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

Endpoints with_effects(const Model& model, Endpoints tensors, const std::vector<NodeId>& after) {
  for (const NodeId node : after)
    if (model.nodes[node].has_effect) tensors.push_back({node, Endpoint::effect});
  return tensors;
}

UserError cycle_at(const ModelNode& node) {
  return damaged_model(fmt::format("node {} depends on a cycle of nodes", quote(node.name)));
}

}  // namespace

Endpoints needs_of(const Model& model, const ModelNode& node) {
  return with_effects(model, node.inputs, node.after);
}

Endpoints needs_of(const Model& model, const Function& function) {
  return with_effects(model, function.results, function.after);
}

Endpoints all_inputs_of(const ModelNode& node) {
  Endpoints inputs = node.inputs;
  for (const NodeId other : node.after) inputs.push_back({other, Endpoint::effect});
  return inputs;
}

std::vector<NodeId> walk(const Model& model, const Endpoints& roots, const Endpoints& cuts,
                         const Edges& edges) {
  struct Step {
    NodeId node;
    bool is_leaving;
  };
  const std::set<Endpoint> stops(cuts.begin(), cuts.end());
  std::unordered_map<NodeId, bool> is_done;
  std::vector<Step> steps;
  std::vector<NodeId> order, put_off;
  // The way back to the top of a loop is taken last, when the rest of the loop is done.
  const auto follow = [&](const Endpoints& tensors) {
    for (auto tensor = tensors.rbegin(); tensor != tensors.rend(); ++tensor) {
      if (stops.contains(*tensor)) continue;
      if (model.nodes[tensor->node].convert == convert::next_iteration)
        put_off.push_back(tensor->node);
      else
        steps.push_back({tensor->node, false});
    }
  };

  follow(roots);
  for (size_t resumed = 0; !steps.empty() || resumed < put_off.size();) {
    if (steps.empty()) steps.push_back({put_off[resumed++], false});
    const auto [node, is_leaving] = steps.back();
    steps.pop_back();
    const auto [entry, is_new] = is_done.try_emplace(node, false);
    if (is_leaving) {
      entry->second = true;
      order.push_back(node);
    } else if (is_new) {
      steps.push_back({node, true});
      follow(edges(node));
    } else if (!entry->second) {
      throw cycle_at(model.nodes[node]);
    }
  }
  return order;
}

std::vector<NodeId> nodes_of(const Model& model, const Function& function) {
  return walk(model, needs_of(model, function), function.arguments,
              [&](NodeId node) { return needs_of(model, model.nodes[node]); });
}

void for_each_function(const Model& model, const Function& main,
                       const std::function<void(const Function&)>& visit) {
  std::set<FunctionId> seen;
  for (std::vector<Function> waiting{main}; !waiting.empty();) {
    const Function function = std::move(waiting.back());
    waiting.pop_back();
    for (const NodeId node : nodes_of(model, function))
      for (const FunctionId id : model.nodes[node].functions())
        if (seen.insert(id).second) waiting.push_back(model.function(id));
    visit(function);
  }
}

Endpoint origin_of(const Model& model, Endpoint tensor, const Endpoints& cuts) {
  for (size_t steps = 0; std::ranges::count(cuts, tensor) == 0; ++steps) {
    const ModelNode& node = model.nodes[tensor.node];
    if (steps > model.nodes.size()) throw cycle_at(node);
    const bool is_copy = node.convert == convert::identity || node.convert == convert::identities;
    const size_t input = is_copy ? tensor.output : 0;
    // Once it has lost its condition, a switch is an identity too.
    const bool is_open = node.convert == convert::next_iteration ||
                         (node.convert == convert::switch_to && node.inputs.size() == 1);
    if (!(is_copy || is_open) || input >= node.inputs.size()) break;
    tensor = node.inputs[input];
  }
  return tensor;
}

}  // namespace burnish::tensorflow
