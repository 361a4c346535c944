#include "frontend/onnx/convert_own.h"

#include <fmt/format.h>

#include <type_traits>

#include "support/text.h"

namespace burnish::onnx {
namespace {

OwnAttribute to_own_attribute(const std::string& name, const Attribute& attribute) {
  const auto convert = [&]<class T>(const T& value) -> OwnAttribute {
    if constexpr (std::is_same_v<T, std::vector<float>>)
      return std::vector<double>(value.begin(), value.end());
    else if constexpr (std::is_constructible_v<OwnAttribute, T>)
      return value;
    else
      throw unsupported(
          fmt::format("for an operator of your own, the kind of its attribute {}", quote(name)));
  };
  return std::visit(convert, attribute);
}

}  // namespace

Items convert_own(const OwnConverter& converter, const ModelNode& node, Items inputs,
                  Graph& graph) {
  while (!inputs.empty() && is_absent(inputs.back())) inputs.pop_back();
  OwnAttributes attributes;
  for (const auto& [name, attribute] : node.attributes)
    attributes.emplace(name, to_own_attribute(name, attribute));
  const Values outputs = converter(graph, as_tensors(inputs), attributes);
  if (outputs.size() < node.outputs.size())
    throw UserError({.cause = fmt::format("it has {}, and your operator returns {}",
                                          count_of(std::ssize(node.outputs), "output"),
                                          count_of(std::ssize(outputs), "tensor")),
                     .cure = "return one for each"});
  return {outputs.begin(), outputs.end()};
}

}  // namespace burnish::onnx
