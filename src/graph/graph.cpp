#include "graph/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ir/print.h"

namespace burnish {
namespace {

// This bounds what index arithmetic meets, so that it cannot overflow.
constexpr int64_t most_elements = int64_t{1} << 36;

void check_supported(const TensorType& type) {
  int64_t elements = 1;
  for (const Index& dim : type.shape) {
    const int64_t size = dim.is_constant() ? dim.constant() : 1;
    if (size < 0 || size > most_elements / elements)
      throw invalid(fmt::format("no tensor can have the shape {}", to_string(type.shape)));
    elements *= std::max<int64_t>(size, 1);
  }
}

}  // namespace

ValueId Node::output() const {
  ensure(outputs.size() == 1, "the node has one output");
  return outputs[0];
}

const TensorType& Value::type() const { return graph->type(id); }

Value Value::operand(int i) const { return {graph, graph->producer(id)->inputs.at(i)}; }

Var Graph::add_symbol(const std::string& name, int64_t typical, Interval bounds) {
  known_.insert(symbols_.emplace_back(make_symbol(name, bounds, typical)));
  return symbols_.back();
}

Var Graph::make_symbol(const std::string& name, Interval bounds, int64_t typical) {
  std::string unique = name;
  while (!names_->try_emplace(unique, 1).second)
    unique = fmt::format("{}_{}", name, ++names_->at(name));
  return Var::unknown(unique, bounds, typical);
}

Value Graph::add_input(std::string name, TensorType type) {
  const Value value = define({std::move(type)});
  inputs_.push_back({std::move(name), value.id});
  return value;
}

Value Graph::add_constant(Tensor tensor) {
  TensorType type{tensor.dtype(), to_shape(tensor.shape())};
  return define({std::move(type), std::move(tensor)});
}

Values Graph::add_node(std::shared_ptr<const Op> op, const Values& inputs) {
  Node node{.op = std::move(op), .origin = origin_};
  std::vector<TensorType> types;
  for (const Value& input : inputs) {
    ensure(input.graph == this, "a node reads values of its own graph");
    node.inputs.push_back(input.id);
    types.push_back(input.type());
  }
  for (const Var& symbol : node.op->binds()) known_.insert(symbol);
  Requirements needs;
  Values outputs;
  for (TensorType& type : node.op->infer(types, needs)) {
    outputs.push_back(define({.type = std::move(type), .node = nodes_.size()}));
    node.outputs.push_back(outputs.back().id);
  }
  keep(needs);
  nodes_.push_back(std::move(node));
  return outputs;
}

void Graph::add_output(std::string name, Value value) {
  ensure(value.graph == this, "an output is a value of its own graph");
  outputs_.push_back({std::move(name), value.id});
}

void Graph::require(const Expr& condition, const std::string& otherwise) {
  Requirements needs;
  needs.need(condition, otherwise);
  keep(needs);
}

void Graph::refuse(const std::string& reason) {
  requirements_.insert(requirements_.begin(), {boolean(false), reason});
}

Graph Graph::nested() const {
  Graph graph;
  graph.symbols_.assign(known_.begin(), known_.end());
  graph.known_ = known_;
  graph.names_ = names_;
  graph.conditions_ = conditions_;
  graph.origin_ = origin_;
  return graph;
}

bool Graph::knows(const Index& index) const {
  bool known = true;
  for_each_var(index, [&](const Var& var) { known = known && known_.contains(var); });
  return known;
}

Graph Graph::interface() const {
  Graph graph;
  graph.symbols_ = symbols_;
  graph.known_.insert(symbols_.begin(), symbols_.end());
  graph.names_ = names_;
  graph.requirements_ = requirements_;
  graph.conditions_ = conditions_;
  graph.precision_ = precision_;
  for (const Port& input : inputs_) graph.add_input(input.name, type(input.value));
  return graph;
}

const Tensor* Graph::constant(ValueId value) const {
  const std::optional<Tensor>& tensor = values_.at(value).constant;
  return tensor ? &*tensor : nullptr;
}

const Node* Graph::producer(ValueId value) const {
  const std::optional<size_t> node = values_.at(value).node;
  return node ? &nodes_.at(*node) : nullptr;
}

Value Graph::define(Definition definition) {
  check_supported(definition.type);
  if (const Shape& shape = definition.type.shape; product(shape).bounds().high > most_elements) {
    // In floats, since the product may be too large for an index.
    Expr elements = burnish::constant(DType::f64, 1.0);
    for (const Index& dim : shape) elements = elements * cast(DType::f64, index_value(max(dim, 1)));
    require(call(Fn::less_equal,
                 {elements, burnish::constant(DType::f64, static_cast<double>(most_elements))}),
            fmt::format("a tensor of the shape {} is too large", to_string(shape)));
  }
  values_.push_back(std::move(definition));
  return {this, value_count() - 1};
}

void Graph::keep(const Requirements& needs) {
  for (const auto& [condition, message] : needs.pending()) {
    if (conditions_.insert(to_string(condition)).second)
      requirements_.push_back(
          {condition, origin_.empty() ? message : fmt::format("node '{}': {}", origin_, message)});
  }
}

std::vector<std::vector<const Node*>> find_readers(const Graph& graph) {
  std::vector<std::vector<const Node*>> readers(graph.value_count());
  for (const Node& node : graph.nodes())
    for (const ValueId input : node.inputs) readers[input].push_back(&node);
  return readers;
}

bool is_output(const Graph& graph, ValueId value) {
  return std::ranges::count(graph.outputs(), value, &Port::value) > 0;
}

}  // namespace burnish
