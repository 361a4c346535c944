#include "frontend/tensorflow/outputs.h"

#include <algorithm>
#include <tuple>

#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/walk.h"

namespace burnish::tensorflow {
namespace {

// The nodes whose values differ from run to run.
std::set<NodeId> find_varying(const Model& model) {
  std::map<NodeId, std::vector<NodeId>> readers;
  std::vector<NodeId> waiting;
  for (const auto& [name, tensor] : model.names) {
    const ModelNode& node = model.nodes[tensor.node];
    for (const Endpoint input : node.inputs) readers[input.node].push_back(tensor.node);
    if (node.inputs.empty() && node.convert != convert::constant &&
        node.convert != convert::variable)
      waiting.push_back(tensor.node);
  }
  std::set<NodeId> varying;
  while (!waiting.empty()) {
    const NodeId id = waiting.back();
    waiting.pop_back();
    if (varying.insert(id).second)
      waiting.insert(waiting.end(), readers[id].begin(), readers[id].end());
  }
  return varying;
}

std::string_view without_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

// TensorFlow 2 names the results of a function so.
bool is_numbered_result(std::string_view name) {
  return name == "Identity" || without_number(name) == "Identity_";
}

bool is_leftover(const Model& model, NodeId id) {
  const ModelNode& node = model.nodes[id];
  const bool is_pivot = model.nodes[origin_of(model, {id}).node].convert == convert::switch_to;
  return node.inputs.empty() || node.has_effect || is_pivot || node.convert == convert::nothing ||
         node.op.starts_with("Save") || node.op.ends_with("Summary");
}

}  // namespace

std::vector<ModelPort> find_outputs(const Model& model) {
  std::set<NodeId> unread;
  for (const auto& [name, tensor] : model.names) unread.insert(tensor.node);
  for (const auto& [name, tensor] : model.names)
    for (const Endpoint input : all_inputs_of(model.nodes[tensor.node])) unread.erase(input.node);
  const std::set<NodeId> varying = find_varying(model);
  std::vector<ModelPort> outputs;
  for (const NodeId id : unread)
    if (const std::string& name = model.nodes[id].name;
        is_numbered_result(name) || (varying.contains(id) && !is_leftover(model, id)))
      outputs.push_back({name, {id}});

  // A loop has an Exit for every state, wanted or not.
  const auto is_exit = [&](const ModelPort& port) {
    return model.nodes[port.tensor.node].convert == convert::exit;
  };
  if (!std::ranges::all_of(outputs, is_exit)) std::erase_if(outputs, is_exit);
  // Freezing may shuffle their nodes.
  if (std::ranges::all_of(outputs, is_numbered_result, &ModelPort::name)) sort_ports(outputs);
  return outputs;
}

void sort_ports(std::vector<ModelPort>& ports) {
  std::ranges::sort(ports, {}, [](const ModelPort& port) {
    const std::string_view name = port.name;
    return std::tuple(without_number(name), name.size(), name);
  });
}

}  // namespace burnish::tensorflow
