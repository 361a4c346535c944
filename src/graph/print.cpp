#include "ir/print.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "graph/graph.h"
#include "ir/evaluate.h"

namespace burnish {
namespace {

std::string show_values(const Graph& graph, const std::vector<ValueId>& values) {
  std::vector<std::string> texts;
  for (const ValueId value : values) {
    const Tensor* tensor = graph.constant(value);
    if (!tensor)
      texts.push_back(fmt::format("%{}", value));
    else if (tensor->size() == 1)
      texts.push_back(to_string(element_of(*tensor, 0)));
    else
      texts.push_back(fmt::format("constant {}", to_string(graph.type(value))));
  }
  return fmt::format("{}", fmt::join(texts, ", "));
}

void print(const Graph& graph, const std::string& indent, std::string& text) {
  const auto line = [&](const std::string& content) { text += indent + content + "\n"; };
  for (const Port& input : graph.inputs())
    line(fmt::format("%{} = input {:?} : {}", input.value, input.name,
                     to_string(graph.type(input.value))));
  for (const Requirement& need : graph.requirements()) line("require " + to_string(need.condition));
  for (const Node& node : graph.nodes()) {
    const std::string attributes = node.op->attributes();
    std::vector<std::string> types;
    for (const ValueId output : node.outputs) types.push_back(to_string(graph.type(output)));
    line(fmt::format("{} = {}({}{}{}) : {}  # {:?}", show_values(graph, node.outputs),
                     node.op->name(), show_values(graph, node.inputs),
                     attributes.empty() ? "" : "; ", attributes, fmt::join(types, ", "),
                     node.origin));
    for (const auto& subgraph : node.op->subgraphs()) print(*subgraph, indent + "    ", text);
  }
  for (const Port& output : graph.outputs())
    line(fmt::format("output {:?} = {}", output.name, show_values(graph, {output.value})));
}

}  // namespace

std::string to_string(const Graph& graph) {
  std::string text;
  print(graph, "", text);
  return text;
}

}  // namespace burnish
