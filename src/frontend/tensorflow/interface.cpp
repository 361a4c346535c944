#include "frontend/tensorflow/interface.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/walk.h"
#include "support/text.h"

namespace burnish::tensorflow {
namespace {

// The operators whose attribute T is not the type of their first input, and not that of their
// output.
constexpr std::string_view first_input_untyped =
    "Concat Conv2DBackpropInput Conv3DBackpropInputV2 Fill ScatterNd Select SelectV2 Split";
constexpr std::string_view predicates =
    "All Any Equal Greater GreaterEqual IsFinite IsInf IsNan Less LessEqual LogicalAnd LogicalNot "
    "LogicalOr NotEqual";

// A name of one of `ports` comes before that of a tensor.
ModelPort find_port(const Model& model, const std::vector<ModelPort>& ports,
                    const std::string& name, const std::string& flag) {
  for (const ModelPort& port : ports)
    if (port.name == name || port.name + ":0" == name) return port;
  if (const std::optional<Endpoint> tensor = model.find(name)) {
    const auto port = std::ranges::find(ports, *tensor, &ModelPort::tensor);
    if (port != ports.end()) return *port;
    return {name.ends_with(":0") ? name.substr(0, name.size() - 2) : name, *tensor};
  }
  std::vector<std::string> names;
  for (const ModelPort& port : ports) names.push_back(port.name);
  for (const auto& [each, tensor] : model.names) names.push_back(each);
  throw no_such_value(flag, name, names);
}

bool is_among(const std::string& op, std::string_view names) {
  return std::ranges::count(split(names, " "), op) > 0;
}

std::optional<ElementType> first_stated(const ModelNode& node, std::string_view attributes) {
  for (const std::string& name : split(attributes, " "))
    if (const auto* type = node.find<ElementType>(name)) return *type;
  return std::nullopt;
}

// A GraphDef states the types that nodes work on, and not those of its tensors. A node that reads
// the tensor tells best, since the one that makes it may be of any kind.
ElementType type_of(const Model& model, Endpoint tensor) {
  for (const ModelNode& reader : model.nodes)
    if (!reader.inputs.empty() && reader.inputs[0] == tensor &&
        !is_among(reader.op, first_input_untyped))
      if (const auto type = first_stated(reader, "SrcT TI Tparams T")) return *type;
  const ModelNode& maker = model.nodes[tensor.node];
  if (is_among(maker.op, predicates)) return ElementType::of(DType::boolean);
  return first_stated(maker, "DstT dtype out_type output_type Tparams T")
      .value_or(ElementType::of(DType::f32));
}

class Chooser {
 public:
  explicit Chooser(const Model& model) : model_(model) {}

  Interface choose(const ModelSource& source) {
    for (const std::string& name : source.output_names)
      chosen_.outputs.push_back(find_port(model_, model_.outputs, name, "--output-names"));
    if (chosen_.outputs.empty()) chosen_.outputs = model_.outputs;
    if (chosen_.outputs.empty())
      throw UserError({.cause = "no outputs of the model can be found",
                       .cure = "name some with --output-names"});

    for (const auto& [name, sizes] : source.input_shapes)
      give_shape(add_named(name, "--input-shapes"), sizes);
    for (const auto& [name, value] : source.input_values)
      add_named(name, "--input-values").value = value;
    const bool is_whole = source.output_names.empty() &&
                          std::ranges::all_of(chosen_.inputs, [&](const ModelPort& input) {
                            return declared_place(input.tensor) < model_.inputs.size();
                          });
    if (is_whole)
      for (const ModelPort& input : model_.inputs)
        if (!has_input(input.tensor)) add(input);
    if (source.output_names.empty()) chosen_.after = model_.after;
    for (const NodeId id : nodes_of(model_, chosen_.function()))
      if (model_.nodes[id].convert == convert::placeholder) add(port_of({id}));

    std::ranges::sort(chosen_.inputs, {}, [&](const ModelPort& input) {
      return std::pair(declared_place(input.tensor), input.tensor);
    });
    return std::move(chosen_);
  }

 private:
  size_t declared_place(Endpoint tensor) const {
    return std::ranges::find(model_.inputs, tensor, &ModelPort::tensor) - model_.inputs.begin();
  }

  ModelPort port_of(Endpoint tensor) const {
    const size_t place = declared_place(tensor);
    return place < model_.inputs.size() ? model_.inputs[place]
                                        : ModelPort{model_.name_of(tensor), tensor};
  }

  bool has_input(Endpoint tensor) const {
    return std::ranges::count(chosen_.inputs, tensor, &ModelPort::tensor) > 0;
  }

  Interface::Input& add(const ModelPort& port) {
    const auto declared = model_.declarations.find(port.tensor);
    chosen_.inputs.push_back({port, declared != model_.declarations.end()
                                        ? declared->second
                                        : TensorDeclaration{type_of(model_, port.tensor)}});
    return chosen_.inputs.back();
  }

  Interface::Input& add_named(const std::string& name, const std::string& flag) {
    const ModelPort port = find_port(model_, model_.inputs, name, flag);
    if (has_input(port.tensor))
      throw UserError({.where = flag,
                       .cause = fmt::format("input {} is named twice", quote(port.name)),
                       .cure = "give it one shape, or one value"});
    return add(port);
  }

  void give_shape(Interface::Input& input, const std::vector<int64_t>& sizes) {
    // Early versions of TensorFlow wrote a scalar's shape for one that they did not know.
    if (input.shape && input.shape->empty()) input.shape.reset();
    chosen_.shapes.emplace(input.name, sizes);
  }

  const Model& model_;
  Interface chosen_;
};

}  // namespace

Function Interface::function() const {
  Function function{.after = after};
  for (const Input& input : inputs) function.arguments.push_back(input.tensor);
  for (const ModelPort& output : outputs) function.results.push_back(output.tensor);
  return function;
}

Interface choose_interface(const Model& model, const ModelSource& source) {
  return Chooser(model).choose(source);
}

}  // namespace burnish::tensorflow
