#include "driver/graph_json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "runtime/abi.h"
#include "runtime/package.h"

namespace burnish {
namespace {

using Json = nlohmann::ordered_json;

// As `inspect` shows a library's.
Json ports_json(const std::vector<Buffer>& ports, bool names_symbols) {
  Json list = Json::array();
  for (const Buffer& port : ports) {
    std::vector<std::string> dims;
    for (const Index& dim : port.shape())
      dims.push_back(dim.is_constant() ? std::to_string(dim.constant())
                     : names_symbols   ? dim.as_var().value().name()
                                       : "?");
    list.push_back(
        {{"name", port.name()},
         {"type", fmt::format("{}[{}]", to_string(port.dtype()), fmt::join(dims, ","))}});
  }
  return list;
}

Json nodes_json(const Graph& graph) {
  const auto numbers = [](const std::vector<Port>& ports) {
    Json list = Json::array();
    for (const Port& port : ports) list.push_back(port.value);
    return list;
  };
  Json values = Json::array(), nodes = Json::array();
  for (ValueId value = 0; value < graph.value_count(); ++value)
    values.push_back(
        {{"type", to_string(graph.type(value))}, {"constant", graph.constant(value) != nullptr}});
  for (const Node& node : graph.nodes()) {
    nodes.push_back({{"name", node.origin},
                     {"op", node.op->name()},
                     {"attributes", node.op->attributes()},
                     {"inputs", node.inputs},
                     {"outputs", node.outputs}});
    for (const auto& nested : node.op->subgraphs())
      nodes.back()["graphs"].push_back(nodes_json(*nested));
  }
  return {{"inputs", numbers(graph.inputs())},
          {"outputs", numbers(graph.outputs())},
          {"values", values},
          {"nodes", nodes}};
}

}  // namespace

std::string graph_json(const Graph& graph, const Program& program, const Target& target) {
  Json steps = Json::array();
  for (const Step& step : program.steps)
    steps.push_back({{"name", step.name},
                     {"kernel", step.kernel},
                     {"schedule", step.schedule},
                     {"flops", step.flops}});
  const Json all{{package_version_key, package_version},
                 {"triple", triple_of(target.platform()).value()},
                 {"abi_version", target.has_accelerator() ? abi::version : abi::cpu_version},
                 {"target", to_string(target)},
                 {"features", target.features},
                 {"weights_bytes", program.weights.span().constant()},
                 {"inputs", ports_json(program.host.inputs, /*names_symbols=*/true)},
                 {"outputs", ports_json(program.host.outputs, /*names_symbols=*/false)},
                 {"steps", steps},
                 {"graph", nodes_json(graph)}};
  return all.dump(1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace burnish
