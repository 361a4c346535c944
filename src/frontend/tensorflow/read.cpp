#include "frontend/tensorflow/read.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "frontend/formats.h"
#include "frontend/tensorflow/checkpoint.h"
#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/operators.h"
#include "frontend/tensorflow/outputs.h"
#include "frontend/tensorflow/signatures.h"
#include "frontend/tensorflow/tensors.h"
#include "frontend/tensorflow/variables.h"
#include "frontend/tensorflow/walk.h"
#include "support/text.h"
#include "tensorflow.pb.h"

namespace burnish::tensorflow {
namespace {

template <class T>
using Repeated = google::protobuf::RepeatedPtrField<T>;
using Names = std::map<std::string, Endpoint, std::less<>>;

template <class Message>
bool parse(std::string_view contents, Message& message) {
  return contents.size() <= std::numeric_limits<int>::max() &&
         message.ParseFromArray(contents.data(), static_cast<int>(contents.size()));
}

// Each of these two unmaps the file on return, before the weights are copied once more.
proto::Graph parse_graph(MappedFile&& source) {
  const MappedFile file = std::move(source);
  proto::Graph graph;
  if (parse(file.text(), graph) && !graph.nodes().empty()) return graph;
  if (proto::MetaGraph meta; parse(file.text(), meta) && !meta.graph().nodes().empty())
    throw UserError({.cause = "it is the graph of a TensorFlow checkpoint, without the weights",
                     .cure = std::string(freezing_cure)});
  throw damaged_model("the TensorFlow graph is truncated or damaged");
}

proto::MetaGraph parse_served_graph(MappedFile&& source) {
  const MappedFile file = std::move(source);
  proto::SavedModel saved;
  if (!parse(file.text(), saved) || saved.graphs().empty())
    throw damaged_model("the SavedModel is truncated or damaged");
  Repeated<proto::MetaGraph>& graphs = *saved.mutable_graphs();
  const auto served = std::ranges::find_if(graphs, [](const proto::MetaGraph& graph) {
    return graph.about().tags().size() == 1 && graph.about().tags(0) == "serve";
  });
  return std::move(served == graphs.end() ? graphs[0] : *served);
}

class Reader {
 public:
  Model read(proto::Graph& stored) && {
    Repeated<proto::Function>& library = *stored.mutable_library()->mutable_functions();
    for (const proto::Function& function : library)
      if (!functions_.emplace(function.header().name(), model_.add(Function())).second)
        throw damaged_model(
            fmt::format("two functions are named {}", quote(function.header().name())));
    read_nodes(*stored.mutable_nodes(), model_.names);
    for (const auto& [name, tensor] : model_.names) declare(tensor);
    for (proto::Function& function : library)
      model_.functions[static_cast<size_t>(functions_.at(function.header().name()))] = at_place(
          "function " + quote(function.header().name()), [&] { return read_function(function); });
    find_effects(model_);
    return std::move(model_);
  }

 private:
  NodeId define(ModelNode node, Names& names) {
    const NodeId id = model_.add(std::move(node));
    if (!names.emplace(model_.nodes[id].name, Endpoint{id}).second)
      throw damaged_model(fmt::format("two nodes are named {}", quote(model_.nodes[id].name)));
    return id;
  }

  void declare(Endpoint tensor) {
    const ModelNode& node = model_.nodes[tensor.node];
    const auto* type = node.find<ElementType>("dtype");
    const auto* shape = node.find<DeclaredShape>("shape");
    if (type && node.op.starts_with("Placeholder"))
      model_.declarations[tensor] = {*type, shape ? *shape : DeclaredShape()};
  }

  Function read_function(proto::Function& stored) {
    Names names;
    Function function;
    for (const proto::Function::Parameter& argument : stored.header().arguments())
      function.arguments.push_back(
          {define({argument.name(), "Placeholder", convert::placeholder}, names)});
    function.after = read_nodes(*stored.mutable_nodes(), names);
    std::map<std::string, std::string> sources;
    for (const proto::Function::Source& source : stored.sources())
      sources[source.result()] = source.tensor();
    for (const proto::Function::Parameter& result : stored.header().results())
      function.results.push_back(find(sources[result.name()], names));
    return function;
  }

  std::vector<NodeId> read_nodes(Repeated<proto::Node>& stored, Names& names) {
    std::vector<NodeId> ids;
    for (proto::Node& node : stored) ids.push_back(define(read_node(node), names));
    for (int i = 0; i < stored.size(); ++i) {
      ModelNode& node = model_.nodes[ids[i]];
      at_place("node " + quote(node.name), [&] {
        for (const std::string_view input : stored[i].inputs()) {
          if (input.starts_with('^'))
            node.after.push_back(find(input.substr(1), names).node);
          else
            node.inputs.push_back(find(input, names));
        }
      });
    }
    return ids;
  }

  // "node" or "node:2", and inside a function "node:values:2", for the third of its `values`.
  Endpoint find(std::string_view name, const Names& names) const {
    const size_t first = name.find(':'), last = name.rfind(':');
    const auto found = names.find(name.substr(0, first));
    const std::optional<int64_t> number =
        first == std::string_view::npos ? 0 : parse_integer(name.substr(last + 1));
    if (found == names.end() || !number || *number < 0 || *number > Graph::largest_dimension)
      throw damaged_model(fmt::format("it reads {}, which nothing defines", quote(name)));
    const NodeId node = found->second.node;
    const int start = first == last ? 0
                                    : find_output(model_.nodes[node].op,
                                                  name.substr(first + 1, last - first - 1));
    return {node, start + static_cast<int>(*number)};
  }

  ModelNode read_node(proto::Node& stored) {
    ModelNode node{stored.name(), stored.op(), find_converter(stored.op())};
    if (const auto callee = functions_.find(node.op); callee != functions_.end()) {
      node.convert = convert::call;
      node.attributes.emplace("f", callee->second);
      return node;
    }
    // The names of TensorFlow's notes to itself start with an underscore.
    for (proto::Node::NamedAttribute& attribute : *stored.mutable_attributes())
      if (!attribute.name().starts_with('_'))
        node.attributes.emplace(attribute.name(), read_attribute(*attribute.mutable_value()));
    return node;
  }

  Attribute read_attribute(proto::Attribute& stored) {
    switch (stored.kind_case()) {
      case proto::Attribute::kList: return read_list(stored.list());
      case proto::Attribute::kText: return stored.text();
      case proto::Attribute::kInteger: return stored.integer();
      case proto::Attribute::kReal: return stored.real();
      case proto::Attribute::kFlag: return int64_t{stored.flag()};
      case proto::Attribute::kElementType: return to_element_type(stored.element_type());
      case proto::Attribute::kShape: return to_declared(stored.shape());
      case proto::Attribute::kTensor: return tensors_.read(*stored.mutable_tensor());
      case proto::Attribute::kFunction: return find_function(stored.function());
      case proto::Attribute::KIND_NOT_SET: break;
    }
    return {};
  }

  // A list of types or shapes says nothing new, and is read as an empty one.
  Attribute read_list(const proto::Attribute::List& stored) const {
    if (!stored.reals().empty() || !stored.flags().empty()) return {};
    if (!stored.texts().empty())
      return std::vector<std::string>(stored.texts().begin(), stored.texts().end());
    if (stored.functions().empty())
      return std::vector<int64_t>(stored.integers().begin(), stored.integers().end());
    std::vector<FunctionId> callees;
    for (const proto::Attribute::Callee& callee : stored.functions())
      callees.push_back(find_function(callee));
    return callees;
  }

  FunctionId find_function(const proto::Attribute::Callee& callee) const {
    if (const auto found = functions_.find(callee.name()); found != functions_.end())
      return found->second;
    throw damaged_model(fmt::format("the function {} is missing, so the file may be truncated",
                                    quote(callee.name())));
  }

  Model model_;
  std::map<std::string, FunctionId> functions_;
  TensorReader tensors_;
};

std::vector<ModelPort> read_ports(const Repeated<proto::Signature::Port>& stored, Model& model) {
  std::vector<ModelPort> ports;
  for (const proto::Signature::Port& port : stored) {
    if (port.tensor().name().empty())
      throw unsupported(fmt::format("the sparse or ragged tensor {}", quote(port.key())));
    const std::optional<Endpoint> tensor = model.find(port.tensor().name());
    if (!tensor)
      throw damaged_model(fmt::format("its signature names {}, which nothing defines",
                                      quote(port.tensor().name())));
    ports.push_back({port.key(), *tensor});
    model.declarations[*tensor] = {to_element_type(port.tensor().element_type()),
                                   to_declared(port.tensor().shape())};
  }
  sort_ports(ports);
  return ports;
}

// Of the nodes that the outputs need, since a model also holds its saving and its gradients.
void count_operators(Model& model) {
  Function whole;
  for (const ModelPort& output : model.outputs) whole.results.push_back(output.tensor);
  for_each_function(model, whole, [&](const Function& function) {
    for (const NodeId id : nodes_of(model, function)) {
      const ModelNode& node = model.nodes[id];
      ++model.operators[node.op];
      if (!node.convert) model.unsupported.insert(node.op);
    }
  });
}

}  // namespace

Model read_graph_def(MappedFile file) {
  proto::Graph stored = parse_graph(std::move(file));
  Model model = Reader().read(stored);
  model.format = "TensorFlow GraphDef";
  model.outputs = find_outputs(model);
  count_operators(model);
  return model;
}

Model read_saved_model(MappedFile file, const Path& folder,
                       const std::optional<std::string>& signature) {
  proto::MetaGraph stored = parse_served_graph(std::move(file));
  Model model = Reader().read(*stored.mutable_graph());
  model.format = "TensorFlow SavedModel";

  std::vector<std::string> names;
  std::vector<const proto::Signature*> signatures;
  for (const proto::MetaGraph::NamedSignature& named : stored.signatures()) {
    if (named.name().starts_with("__")) continue;  // One that only initialises.
    names.push_back(named.name());
    signatures.push_back(&named.signature());
  }
  if (const std::optional<size_t> chosen = choose_signature(names, signature)) {
    model.format += ", signature " + quote(names[*chosen]);
    model.inputs = read_ports(signatures[*chosen]->inputs(), model);
    model.outputs = read_ports(signatures[*chosen]->outputs(), model);
  } else {
    model.outputs = find_outputs(model);
  }

  const auto is_variable = [](const ModelNode& node) { return node.convert == convert::variable; };
  if (const std::optional<Endpoint> restore = model.find(stored.saver().restore_node());
      restore && std::ranges::any_of(model.nodes, is_variable))
    restore_variables(model, restore->node, read_checkpoint(folder / "variables" / "variables"));
  count_operators(model);
  return model;
}

}  // namespace burnish::tensorflow
