#include "frontend/onnx/read.h"

#include <fmt/format.h>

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
  graph = 5,
  reals = 6,
  integers = 7,
  texts = 8,
  sparse_tensor = 11
};

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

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
  if (contents.starts_with('\x08')) throw damaged_model("the ONNX model is truncated or damaged");
  throw UserError({.cause = "it is not an ONNX model, nor one of TensorFlow or TFLite",
                   .cure = "check the path"});
}

template <class Stored>
std::optional<int64_t> standard_opset(const Stored& stored) {
  for (const proto::Opset& opset : stored.opsets())
    if (is_standard(opset.domain())) return opset.version();
  return std::nullopt;
}

std::string full_name(const std::string& domain, const std::string& name,
                      const std::string& overload) {
  return (is_standard(domain) ? "" : domain + ".") + name +
         (overload.empty() ? "" : ":" + overload);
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

std::set<std::string> find_outer_names(const ModelGraph& graph) {
  std::set<std::string> names;
  for (const ModelPort& output : graph.outputs) names.insert(output.name);
  for (const ModelNode& node : graph.nodes)
    for (const std::string& name : names_read_by(node)) names.insert(name);
  for (const ModelPort& input : graph.inputs) names.erase(input.name);
  for (const auto& [name, tensor] : graph.initializers) names.erase(name);
  for (const ModelNode& node : graph.nodes)
    for (const std::string& name : node.outputs) names.erase(name);
  return names;
}

class Reader {
 public:
  explicit Reader(const Path& path) : tensors_(path) {}

  ModelGraph read_graph(proto::Graph& stored) {
    ModelGraph graph;
    const auto keep = [&](const std::string& name, StoredTensor tensor) {
      if (!graph.initializers.emplace(name, std::move(tensor)).second)
        throw damaged_model(fmt::format("two initializers are named {}", quote(name)));
    };
    for (proto::Tensor& tensor : *stored.mutable_initializers())
      keep(tensor.name(), tensors_.read(tensor));
    for (proto::SparseTensor& tensor : *stored.mutable_sparse_initializers())
      keep(std::string(tensor.values().name()), tensors_.read(tensor));
    for (const proto::Port& input : stored.inputs())
      if (!graph.initializers.contains(input.name())) graph.inputs.push_back(read_port(input));
    for (const proto::Port& output : stored.outputs()) graph.outputs.push_back(read_port(output));
    for (proto::Node& node : *stored.mutable_nodes()) graph.nodes.push_back(read_node(node));
    return graph;
  }

  ModelFunction read_function(proto::Function& stored, int64_t model_opset) {
    ModelFunction function{.opset = standard_opset(stored).value_or(model_opset)};
    ModelGraph& body = function.body;
    for (const std::string& name : stored.inputs()) body.inputs.push_back({name, 0});
    for (const std::string& name : stored.outputs()) body.outputs.push_back({name, 0});
    for (proto::Node& node : *stored.mutable_nodes()) body.nodes.push_back(read_node(node));
    for (proto::Attribute& attribute : *stored.mutable_defaults())
      function.defaults.emplace(attribute.name(), read_attribute(attribute));
    return function;
  }

 private:
  ModelNode read_node(proto::Node& stored) {
    ModelNode node{.name = stored.name(),
                   .op = full_name(stored.domain(), stored.op_type(), stored.overload()),
                   .inputs = {stored.inputs().begin(), stored.inputs().end()},
                   .outputs = {stored.outputs().begin(), stored.outputs().end()}};
    if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs[0];
    for (proto::Attribute& attribute : *stored.mutable_attributes())
      node.attributes.emplace(attribute.name(), read_attribute(attribute));
    return node;
  }

  Attribute read_attribute(proto::Attribute& stored) {
    if (!stored.reference().empty()) return AttributeReference{stored.reference()};
    switch (static_cast<AttributeKind>(stored.kind())) {
      case AttributeKind::real: return stored.real();
      case AttributeKind::integer: return stored.integer();
      case AttributeKind::text: return stored.text();
      case AttributeKind::tensor: return tensors_.read(*stored.mutable_tensor());
      case AttributeKind::sparse_tensor: return tensors_.read(*stored.mutable_sparse_tensor());
      case AttributeKind::graph: return read_subgraph(*stored.mutable_graph());
      case AttributeKind::reals:
        return std::vector<float>(stored.reals().begin(), stored.reals().end());
      case AttributeKind::integers:
        return std::vector<int64_t>(stored.integers().begin(), stored.integers().end());
      case AttributeKind::texts:
        return std::vector<std::string>(stored.texts().begin(), stored.texts().end());
    }
    return {};
  }

  Subgraph read_subgraph(std::string& bytes) {
    check_nesting(++depth_);
    proto::Graph stored;
    if (!stored.ParseFromString(bytes)) throw damaged_model("a subgraph is truncated or damaged");
    std::string().swap(bytes);
    ModelGraph graph = read_graph(stored);
    graph.outer_names = find_outer_names(graph);
    --depth_;
    return std::make_shared<const ModelGraph>(std::move(graph));
  }

  TensorReader tensors_;
  int depth_ = 0;
};

}  // namespace

Model read_model(MappedFile file, const Path& path) {
  proto::Model stored = parse(std::move(file));
  const std::optional<int64_t> opset = standard_opset(stored);
  if (!opset)
    throw damaged_model(
        "the model names no ONNX opset, so it may be truncated, or use only another domain such as "
        "ai.onnx.ml");
  Reader reader(path);
  Model model{*opset, reader.read_graph(*stored.mutable_graph())};
  for (proto::Function& function : *stored.mutable_functions()) {
    const std::string name = full_name(function.domain(), function.name(), function.overload());
    if (!model.functions.emplace(name, reader.read_function(function, *opset)).second)
      throw damaged_model(fmt::format("two functions are named {}", quote(name)));
  }
  return model;
}

}  // namespace burnish::onnx
