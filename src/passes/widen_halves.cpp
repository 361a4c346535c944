#include "passes/widen_halves.h"

#include <map>

#include "graph/transform.h"
#include "ops/elementwise.h"
#include "ops/relabel.h"

namespace burnish {
namespace {

// Moving halves as they are keeps a table of embeddings at half the size.
bool needs_floats(const Graph& old, const Node& node, const Values& inputs) {
  const Pattern pattern = node.op->pattern();
  if (pattern == Pattern::elementwise) return node.as<ops::Elementwise>() != nullptr;
  if (pattern != Pattern::movement) return pattern != Pattern::control;
  for (size_t i = 0; i < inputs.size(); ++i)
    if (inputs[i].dtype() != old.type(node.inputs[i]).dtype) return true;
  return false;
}

}  // namespace

Graph widen_halves(const Graph& graph) {
  std::map<ValueId, Value> widened;  // So that a weight is folded once.
  const auto widen = [&](Value x) {
    if (!is_half(x.dtype())) return x;
    if (!widened.contains(x.id)) widened.emplace(x.id, ops::cast(x, DType::f32));
    return widened.at(x.id);
  };
  return transform(
      graph,
      [&](const Node& node, Values& inputs, Graph&) -> std::optional<Value> {
        if (node.as<ops::Relabel>()) return inputs[0];
        const bool is_wide = needs_floats(graph, node, inputs);
        for (size_t i = 0; i < inputs.size(); ++i)
          inputs[i] =
              is_wide ? widen(inputs[i]) : ops::cast(inputs[i], graph.type(node.inputs[i]).dtype);
        return std::nullopt;
      },
      [&](size_t number, Value output) {
        return ops::cast(output, graph.type(graph.outputs()[number].value).dtype);
      });
}

}  // namespace burnish
