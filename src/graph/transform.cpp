#include "graph/transform.h"

#include <algorithm>
#include <map>

namespace burnish {
namespace {

std::vector<const Node*> live_nodes(const Graph& graph) {
  std::vector<bool> needed(graph.value_count());
  for (const Port& output : graph.outputs()) needed[output.value] = true;
  std::vector<const Node*> live;
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    // Shapes may need a symbol where no value is needed.
    if (node->op->binds().empty() &&
        std::ranges::none_of(node->outputs, [&](ValueId output) { return needed[output]; }))
      continue;
    for (const ValueId input : node->inputs) needed[input] = true;
    live.push_back(&*node);
  }
  std::ranges::reverse(live);
  return live;
}

Graph rebuild(const Graph& graph, const std::vector<const Node*>& order, const NodeRule& rule,
              const OutputRule& output_rule) {
  Graph result = graph.interface();
  std::vector<std::optional<Value>> moved(graph.value_count());
  for (size_t i = 0; i < graph.inputs().size(); ++i)
    moved[graph.inputs()[i].value] = Value{&result, result.inputs()[i].value};
  const auto find = [&](ValueId old) {
    if (!moved[old]) moved[old] = result.add_constant(*graph.constant(old));
    return *moved[old];
  };

  for (const Node* node : order) {
    Values inputs;
    for (const ValueId input : node->inputs) inputs.push_back(find(input));
    result.set_origin(node->origin);
    const std::optional<Value> replacement = rule(*node, inputs, result);
    const Values outputs = replacement ? Values{*replacement} : result.add_node(node->op, inputs);
    for (size_t i = 0; i < node->outputs.size(); ++i) moved[node->outputs[i]] = outputs.at(i);
  }
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    const Port& output = graph.outputs()[i];
    result.set_origin(output.name);
    result.add_output(output.name,
                      output_rule ? output_rule(i, find(output.value)) : find(output.value));
  }
  return result;
}

std::optional<Value> keep(const Node& /*node*/, const Values& /*inputs*/, Graph& /*result*/) {
  return std::nullopt;
}

}  // namespace

Graph transform(const Graph& graph, const NodeRule& rule, const OutputRule& output_rule) {
  return rebuild(graph, live_nodes(graph), rule, output_rule);
}

Graph remove_dead_nodes(const Graph& graph) { return transform(graph, keep); }

Graph hoist(const Graph& graph, const std::function<bool(const Node&)>& is_early) {
  std::vector<const Node*> order = live_nodes(graph);
  std::map<const Node*, size_t> turns;  // A null node stands for the inputs and constants.
  size_t next = 1, last_binding = 0;
  for (const Node* node : order) {
    size_t turn = is_early(*node) ? last_binding : next++;
    for (const ValueId input : node->inputs) turn = std::max(turn, turns[graph.producer(input)]);
    turns[node] = turn;
    if (!node->op->binds().empty()) last_binding = turn;
  }
  std::ranges::stable_sort(order, {}, [&](const Node* node) { return turns.at(node); });
  return rebuild(graph, order, keep, nullptr);
}

}  // namespace burnish
