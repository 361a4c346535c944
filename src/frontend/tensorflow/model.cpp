#include "frontend/tensorflow/model.h"

#include <fmt/format.h>

#include "support/text.h"

namespace burnish::tensorflow {

ElementType ElementType::listed(std::span<const TypeEntry> table, int64_t number) {
  if (number < 0 || number >= std::ssize(table)) return {.name = fmt::format("type {}", number)};
  if (const auto* dtype = std::get_if<DType>(&table[number])) return of(*dtype);
  return {.name = std::string(std::get<std::string_view>(table[number]))};
}

DType ElementType::need() const {
  if (dtype) return *dtype;
  throw unsupported_type(name);
}

std::vector<FunctionId> ModelNode::functions() const {
  std::vector<FunctionId> all;
  for (const auto& [key, attribute] : attributes) {
    if (const auto* one = std::get_if<FunctionId>(&attribute)) all.push_back(*one);
    if (const auto* many = std::get_if<std::vector<FunctionId>>(&attribute))
      all.insert(all.end(), many->begin(), many->end());
  }
  return all;
}

FunctionId Model::add(Function function) {
  functions.push_back(std::move(function));
  return static_cast<FunctionId>(functions.size() - 1);
}

NodeId Model::add(ModelNode node) {
  nodes.push_back(std::move(node));
  return static_cast<NodeId>(nodes.size() - 1);
}

std::optional<Endpoint> Model::find(std::string_view name) const {
  if (const auto found = names.find(name); found != names.end()) return found->second;
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto found = names.find(name.substr(0, colon));
  const std::optional<int64_t> output = parse_integer(name.substr(colon + 1));
  if (found == names.end() || !output || *output < 0 || *output > Graph::largest_dimension)
    return std::nullopt;
  return *output == 0 ? found->second : Endpoint{found->second.node, static_cast<int>(*output)};
}

std::string Model::name_of(Endpoint tensor) const {
  const std::string& name = nodes.at(tensor.node).name;
  return tensor.output == 0 ? name : fmt::format("{}:{}", name, tensor.output);
}

}  // namespace burnish::tensorflow
