#include "passes/merge_common_nodes.h"

#include <fmt/format.h>

#include <unordered_map>

#include "graph/transform.h"
#include "support/hash.h"

namespace burnish {
namespace {

// Scalars are compared by value. Larger constants are weights, and which nodes merge must not
// depend on training.
std::string key_of(Value value) {
  const Tensor* tensor = value.graph->constant(value.id);
  if (!tensor || value.rank() > 0) return fmt::format("%{}", value.id);
  return fmt::format("{}:{}", to_string(tensor->dtype()), hash_hex(tensor->bytes()));
}

}  // namespace

Graph merge_common_nodes(const Graph& graph) {
  std::unordered_map<std::string, Value> seen;
  return transform(
      graph, [&](const Node& node, const Values& inputs, Graph& result) -> std::optional<Value> {
        if (node.outputs.size() != 1 || node.op->pattern() == Pattern::control) return std::nullopt;
        std::string key = node.op->name() + "(" + node.op->attributes() + ")";
        for (const Value& input : inputs) key += " " + key_of(input);
        if (const auto found = seen.find(key); found != seen.end()) return found->second;
        return seen.emplace(key, result.add_node(node.op, inputs).at(0)).first->second;
      });
}

}  // namespace burnish
