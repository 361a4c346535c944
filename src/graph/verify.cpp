// Building a graph already keeps it in order and well typed. This checks what building cannot: that
// every size comes from the inputs, and that each operator's two definitions agree.
#include <fmt/core.h>

#include <algorithm>

#include "graph/graph.h"

namespace burnish {
namespace {

void verify_inputs(const Graph& graph) {
  for (const Port& input : graph.inputs())
    for (const Index& dim : graph.type(input.value).shape)
      ensure(dim.is_constant() ||
                 (dim.as_var() && std::ranges::count(graph.symbols(), *dim.as_var()) > 0),
             fmt::format("input '{}': each dimension is a constant or a symbol", input.name));
}

void verify_node(const Graph& graph, const Node& node) {
  const auto check = [&](bool holds, std::string_view invariant) {
    if (!holds)
      throw InternalError(fmt::format("{} of '{}': {}", node.op->name(), node.origin, invariant));
  };
  for (const ValueId output : node.outputs)
    for (const Index& dim : graph.type(output).shape)
      for_each_var(dim, [&](const Var& var) {
        check(std::ranges::count(graph.symbols(), var) > 0, "its shape uses an unknown symbol");
      });
  for (const auto& subgraph : node.op->subgraphs()) verify(*subgraph);
  if (!node.op->subgraphs().empty()) return;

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
  verify_inputs(graph);
  for (const Node& node : graph.nodes()) verify_node(graph, node);
}

}  // namespace burnish
