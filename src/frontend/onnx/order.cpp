#include "frontend/onnx/order.h"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

#include "support/text.h"

namespace burnish::onnx {
namespace {

// By name. Null for inputs, initializers and outer names.
using Producers = std::unordered_map<std::string_view, const ModelNode*>;

UserError malformed(std::string cause) {
  return UserError({.cause = std::move(cause), .cure = "export the model again"});
}

Producers find_producers(const ModelGraph& graph) {
  Producers producers;
  const auto define = [&](const std::string& name, const ModelNode* node) {
    if (!name.empty() && !producers.emplace(name, node).second)
      throw malformed(fmt::format("the value {} is defined twice", quote(name)));
  };
  for (const ModelPort& input : graph.inputs) define(input.name, nullptr);
  for (const auto& [name, tensor] : graph.initializers) define(name, nullptr);
  for (const std::string& name : graph.outer_names) define(name, nullptr);
  for (const ModelNode& node : graph.nodes)
    for (const std::string& name : node.outputs) define(name, &node);
  return producers;
}

std::set<const ModelNode*> sources_of(const ModelNode& node, const Producers& producers) {
  std::set<const ModelNode*> sources;
  for (const std::string& name : names_read_by(node)) {
    const auto found = producers.find(name);
    if (found == producers.end())
      throw malformed(
          fmt::format("node {} reads {}, which nothing defines", quote(node.name), quote(name)));
    sources.insert(found->second);
  }
  sources.erase(nullptr);
  return sources;
}

}  // namespace

// The nodes lie in one array, so the order of their addresses is that of the file.
std::vector<const ModelNode*> order_nodes(const ModelGraph& graph,
                                          const std::vector<std::string>& outputs) {
  const Producers producers = find_producers(graph);
  std::vector<const ModelNode*> unvisited;
  for (const std::string& name : outputs) {
    if (name.empty()) continue;
    if (!producers.contains(name))
      throw malformed(fmt::format("nothing defines the output {}", quote(name)));
    unvisited.push_back(producers.at(name));
  }

  std::map<const ModelNode*, size_t> awaited;  // How many sources are not yet in the order.
  std::map<const ModelNode*, std::vector<const ModelNode*>> readers;
  std::set<const ModelNode*> ready;
  while (!unvisited.empty()) {
    const ModelNode* node = unvisited.back();
    unvisited.pop_back();
    if (!node || awaited.contains(node)) continue;
    const std::set<const ModelNode*> sources = sources_of(*node, producers);
    awaited[node] = sources.size();
    if (sources.empty()) ready.insert(node);
    for (const ModelNode* source : sources) {
      readers[source].push_back(node);
      unvisited.push_back(source);
    }
  }

  std::vector<const ModelNode*> order;
  while (!ready.empty()) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const ModelNode* reader : readers[order.back()])
      if (--awaited[reader] == 0) ready.insert(reader);
  }
  for (const auto& [node, count] : awaited)
    if (count > 0)
      throw malformed(fmt::format("node {} depends on a cycle of nodes", quote(node->name)));
  return order;
}

}  // namespace burnish::onnx
