#include "frontend/onnx/survey.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/onnx/operators.h"
#include "frontend/onnx/structure.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

// A few functions that each call the next twice stand for any number of nodes.
constexpr int64_t most_nodes = 1'000'000;

std::vector<const ModelGraph*> graphs_run_by(const ModelNode& node, const Model& model) {
  std::vector<const ModelGraph*> graphs = subgraphs_of(node);
  if (const auto found = model.functions.find(node.op); found != model.functions.end())
    graphs.push_back(&found->second.body);
  return graphs;
}

class Expansion {
 public:
  explicit Expansion(const Model& model) : model_(model) {}

  struct Extent {
    int64_t nodes = 0;
    int levels = 0;
  };

  void add(const ModelNode& node, int depth, Extent& total) {
    ++total.nodes;
    for (const ModelGraph* graph : graphs_run_by(node, model_)) {
      const Extent inner = extent_of(*graph, node, depth + 1);
      total = {total.nodes + inner.nodes, std::max(total.levels, inner.levels + 1)};
    }
    check_nesting(depth + total.levels);
    if (total.nodes > most_nodes)
      throw UserError({.cause = fmt::format("with its functions written out, the model has more "
                                            "than {} nodes",
                                            most_nodes),
                       .cure = "split the model, or use a Loop"});
  }

 private:
  Extent extent_of(const ModelGraph& graph, const ModelNode& runner, int depth) {
    check_nesting(depth);
    const auto [entry, is_new] = extents_.try_emplace(&graph);
    if (is_new) {
      Extent total;
      for (const ModelNode& node : graph.nodes) add(node, depth, total);
      entry->second = total;
    }
    if (entry->second) return *entry->second;
    throw UserError({.cause = fmt::format("the function {} calls itself", quote(runner.op)),
                     .cure = "export the model with a Loop in its place"});
  }

  const Model& model_;
  std::map<const ModelGraph*, std::optional<Extent>> extents_;  // Empty while it is being found.
};

}  // namespace

OperatorCounts count_operators(const Model& model, std::span<const ModelNode* const> nodes) {
  OperatorCounts counts;
  std::vector<const ModelNode*> waiting(nodes.begin(), nodes.end());
  std::set<const ModelGraph*> seen;
  while (!waiting.empty()) {
    const ModelNode& node = *waiting.back();
    waiting.pop_back();
    if (!model.functions.contains(node.op)) ++counts[node.op];
    for (const ModelGraph* graph : graphs_run_by(node, model))
      if (seen.insert(graph).second)
        for (const ModelNode& inner : graph->nodes) waiting.push_back(&inner);
  }
  return counts;
}

OperatorCounts unsupported_among(const OperatorCounts& counts, const Model& model) {
  OperatorCounts missing;
  for (const auto& [op, count] : counts)
    if (!model.own.contains(op) && !find_converter(op) && !find_structural_converter(op))
      missing.emplace(op, count);
  return missing;
}

int64_t expanded_size(const Model& model, std::span<const ModelNode* const> nodes) {
  Expansion expansion(model);
  Expansion::Extent total;
  for (const ModelNode* node : nodes) expansion.add(*node, 0, total);
  return total.nodes;
}

}  // namespace burnish::onnx
