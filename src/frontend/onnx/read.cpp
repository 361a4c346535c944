#include "frontend/onnx/read.h"

#include <fmt/core.h>

#include <limits>

#include "frontend/onnx/tensors.h"
#include "onnx.pb.h"
#include "support/text.h"

namespace burnish::onnx {
namespace {

// ONNX's numbers.
enum class AttributeKind : int32_t {
  real = 1,
  integer = 2,
  text = 3,
  tensor = 4,
  reals = 6,
  integers = 7,
  sparse_tensor = 11
};

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

UserError damaged(std::string cause) {
  return UserError({.cause = std::move(cause), .cure = "export or download the model again"});
}

// The file is unmapped on return, before the weights are copied once more.
proto::Model parse(MappedFile&& source) {
  const MappedFile file = std::move(source);
  const std::string_view contents = file.text();
  if (contents.size() > std::numeric_limits<int>::max())
    throw UserError({.cause = "an ONNX file cannot be larger than 2 GiB",
                     .cure = "save the model with external data"});
  proto::Model model;
  if (model.ParseFromArray(contents.data(), static_cast<int>(contents.size())) && model.has_graph())
    return model;
  // Writers put the IR version first.
  if (contents.starts_with('\x08')) throw damaged("the ONNX model is truncated or damaged");
  throw UserError({.cause = "it is not an ONNX model", .cure = "check the path"});
}

int64_t standard_opset(const proto::Model& model) {
  for (const proto::Opset& opset : model.opsets())
    if (is_standard(opset.domain())) return opset.version();
  throw damaged("the model names no ONNX opset, so it may be truncated");
}

ModelPort read_port(const proto::Port& stored) {
  const proto::Port::TensorType& type = stored.type().tensor();
  ModelPort port{stored.name(), type.element_type()};
  if (!type.has_shape()) return port;
  port.shape.emplace();
  for (const proto::Port::Dim& dim : type.shape().dims()) {
    // Exporters write these for every size that they do not know, equal or not.
    const bool anonymous = dim.name() == "?" || dim.name() == "None" || dim.name() == "-1";
    port.shape->push_back(
        {dim.has_size() && dim.size() >= 0 ? std::optional(dim.size()) : std::nullopt,
         anonymous ? "" : dim.name()});
  }
  return port;
}

Attribute read_attribute(proto::Attribute& stored, TensorReader& tensors) {
  switch (static_cast<AttributeKind>(stored.kind())) {
    case AttributeKind::real: return stored.real();
    case AttributeKind::integer: return stored.integer();
    case AttributeKind::text: return stored.text();
    case AttributeKind::tensor: return tensors.read(*stored.mutable_tensor());
    case AttributeKind::sparse_tensor: return tensors.read(*stored.mutable_sparse_tensor());
    case AttributeKind::reals:
      return std::vector<float>(stored.reals().begin(), stored.reals().end());
    case AttributeKind::integers:
      return std::vector<int64_t>(stored.integers().begin(), stored.integers().end());
  }
  return {};
}

// The parser limits how deeply graphs nest, and with that this recursion.
ModelNode read_node(proto::Node& stored, TensorReader& tensors) {
  ModelNode node{
      .name = stored.name(),
      .op = (is_standard(stored.domain()) ? "" : stored.domain() + ".") + stored.op_type(),
      .inputs = {stored.inputs().begin(), stored.inputs().end()},
      .outputs = {stored.outputs().begin(), stored.outputs().end()}};
  if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs[0];
  for (proto::Attribute& attribute : *stored.mutable_attributes()) {
    node.attributes.emplace(attribute.name(), read_attribute(attribute, tensors));
    if (!attribute.has_graph()) continue;
    for (proto::Node& inner : *attribute.mutable_graph()->mutable_nodes()) {
      ModelNode child = read_node(inner, tensors);
      for (ModelNode& deeper : std::exchange(child.nested, {}))
        node.nested.push_back(std::move(deeper));
      node.nested.push_back(std::move(child));
    }
  }
  return node;
}

}  // namespace

Model read_model(MappedFile file, const Path& path) {
  proto::Model stored = parse(std::move(file));
  proto::Graph& graph = *stored.mutable_graph();
  Model model{.opset = standard_opset(stored)};
  TensorReader tensors(path);
  const auto keep = [&](const std::string& name, StoredTensor tensor) {
    if (!model.initializers.emplace(name, std::move(tensor)).second)
      throw damaged(fmt::format("two initializers are named {}", quote(name)));
  };
  for (proto::Tensor& tensor : *graph.mutable_initializers())
    keep(tensor.name(), tensors.read(tensor));
  for (proto::SparseTensor& tensor : *graph.mutable_sparse_initializers())
    keep(std::string(tensor.values().name()), tensors.read(tensor));
  for (const proto::Port& input : graph.inputs())
    if (!model.initializers.contains(input.name())) model.inputs.push_back(read_port(input));
  for (const proto::Port& output : graph.outputs()) model.outputs.push_back(read_port(output));
  for (proto::Node& node : *graph.mutable_nodes()) model.nodes.push_back(read_node(node, tensors));
  return model;
}

}  // namespace burnish::onnx
