// A model: values, and the nodes that compute them.
//
// A graph only grows, and a node can use only values that exist, so the nodes are always in an
// order in which they can run. Passes build a new graph from an old one.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/op.h"
#include "support/tensor.h"

namespace burnish {

using ValueId = int;

struct Node {
  std::shared_ptr<const Op> op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  std::string origin;  // The model's node that this stands for. Any text.

  ValueId output() const;  // The only one.

  template <class T>
  const T* as() const {
    return dynamic_cast<const T*>(op.get());
  }
};

struct Port {
  std::string name;  // Any text.
  ValueId value;
};

// A value together with its graph, for building. It is good until the graph moves.
struct Value {
  Graph* graph;
  ValueId id;

  const TensorType& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return type().rank(); }
  const Index& dim(int axis) const { return type().dim(axis); }  // Negative: from the end.

  // The operator that computes this value, if it is a T, and that operator's inputs.
  template <class T>
  const T* made_by() const;
  Value operand(int i) const;

  bool operator==(const Value&) const = default;
};

using Values = std::vector<Value>;

class Graph {
 public:
  // The largest dimension that an input may have at run time.
  static constexpr int64_t largest_dimension = int64_t{1} << 24;

  // A number that is given on entry: a dimension of an input, or a loop's iteration.
  Var add_symbol(const std::string& name, int64_t typical,
                 Interval bounds = {1, largest_dimension});
  // A symbol for a node to bind. Every symbol's name is made unique, in nested graphs too.
  Var make_symbol(const std::string& name, Interval bounds, int64_t typical);
  // In the outermost graph, each dimension is a constant or a symbol.
  Value add_input(std::string name, TensorType type);
  Value add_constant(Tensor tensor);
  // Throws a UserError if the operator's shape rule does.
  Values add_node(std::shared_ptr<const Op> op, const Values& inputs);
  void add_output(std::string name, Value value);
  // Throws a UserError if the condition is already false.
  void require(const Expr& condition, const std::string& otherwise);

  // Every run that gets to this graph is refused. For a branch that the shapes rule out.
  void refuse(const std::string& reason);

  // Names the nodes and requirements that are added from now on.
  void set_origin(std::string origin) { origin_ = std::move(origin); }

  // The narrowest float that its products may round their operands to.
  DType precision() const { return precision_; }
  void set_precision(DType precision) { precision_ = precision; }

  // The same symbols, inputs, requirements and precision, and nothing else.
  Graph interface() const;

  // An empty graph for a branch or a loop at the end of this one, which sees the symbols so far.
  Graph nested() const;

  // Whether every symbol in `index` has a value at the end of the graph so far.
  bool knows(const Index& index) const;

  const std::vector<Var>& symbols() const { return symbols_; }  // Those that have one on entry.
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  const std::deque<Node>& nodes() const { return nodes_; }
  const std::vector<Requirement>& requirements() const { return requirements_; }

  int value_count() const { return static_cast<int>(values_.size()); }
  const TensorType& type(ValueId value) const { return values_.at(value).type; }
  // Each is null where the value is of another kind.
  const Tensor* constant(ValueId value) const;
  const Node* producer(ValueId value) const;

 private:
  struct Definition {
    TensorType type;
    std::optional<Tensor> constant;
    std::optional<size_t> node;
  };

  Value define(Definition definition);
  void keep(const Requirements& needs);

  // Deques, so that references to types and nodes outlive additions.
  std::deque<Definition> values_;
  std::deque<Node> nodes_;
  std::vector<Var> symbols_;
  std::set<Var> known_;
  std::shared_ptr<std::map<std::string, int>> names_ =
      std::make_shared<std::map<std::string, int>>();
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<Requirement> requirements_;
  std::set<std::string> conditions_;
  std::string origin_;
  DType precision_ = DType::f32;
};

template <class T>
const T* Value::made_by() const {
  const Node* node = graph->producer(id);
  return node ? node->as<T>() : nullptr;
}

// Adds a node that has one output.
template <class T>
Value add_op(T op, const Values& inputs) {
  return inputs.at(0).graph->add_node(std::make_shared<const T>(std::move(op)), inputs).at(0);
}

// For each value, the nodes that read it, once for each time they do.
std::vector<std::vector<const Node*>> find_readers(const Graph& graph);
bool is_output(const Graph& graph, ValueId value);

std::string to_string(const Graph& graph);

// Throws an InternalError that names the node if the graph is not well formed.
void verify(const Graph& graph);

}  // namespace burnish
