// Building a graph already keeps it in order and well typed. This checks what building cannot: that
// every size has a source, and that each operator's two definitions agree.
#include <fmt/format.h>

#include "graph/graph.h"

namespace burnish {
namespace {

void verify_node(const Graph& graph, const Node& node) {
  const auto check = [&](bool holds, std::string_view invariant) {
    if (!holds)
      throw InternalError(fmt::format("{} of '{}': {}", node.op->name(), node.origin, invariant));
  };
  for (const ValueId output : node.outputs)
    for (const Index& dim : graph.type(output).shape)
      check(graph.knows(dim), "its shape uses an unknown symbol");
  for (const auto& subgraph : node.op->subgraphs()) verify(*subgraph);
  if (!is_expressed(node.op->pattern())) return;

  std::vector<Operand> operands;
  for (const ValueId input : node.inputs) {
    const TensorType& type = graph.type(input);
    const Buffer buffer("operand", type.dtype, type.shape);
    operands.push_back({type, [buffer](const Indices& at) { return load(buffer, at); }});
  }
  const Exprs elements =
      node.op->compute(to_indices(make_axes(graph.type(node.outputs.at(0)).shape)), operands);
  check(elements.size() == node.outputs.size(), "it computes one element for each output");
  for (size_t i = 0; i < elements.size(); ++i)
    check(elements[i].dtype() == graph.type(node.outputs[i]).dtype,
          "its tensor expression and its shape rule give different types");
}

}  // namespace

void verify(const Graph& graph) {
  for (const Node& node : graph.nodes()) verify_node(graph, node);
}

}  // namespace burnish
