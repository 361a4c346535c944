// Converts the nodes of a model's graph, subgraph or function, and finds their values by name.
#pragma once

#include <span>
#include <unordered_map>

#include "frontend/common/errors.h"
#include "frontend/onnx/guesses.h"
#include "frontend/onnx/model.h"
#include "frontend/spell/nested.h"

namespace burnish::onnx {

// What a name stands for: nothing (an optional input), a tensor, or a sequence. A sequence exists
// only while the model is read, as a list of values.
using Item = std::variant<std::monostate, Value, Values>;
using Items = std::vector<Item>;

inline bool is_absent(const Item& item) { return std::holds_alternative<std::monostate>(item); }

// Each throws a UserError if the item is of another kind.
Value as_tensor(const Item& item);
Values as_tensors(std::span<const Item> items);
Values as_sequence(const Item& item);

// What all the scopes of one model share.
struct Conversion {
  const Model& model;
  StepLimit steps;
  Guesses guesses;
};

class Scope {
 public:
  // One that sees no names. Its nodes go to `graph`.
  Scope(Conversion& conversion, Graph& graph, Known& known, int64_t opset)
      : conversion_(conversion), graph_(graph), known_(known), opset_(opset) {}

  // One that sees this one's names, and whose nodes go to `inside`.
  Scope within(spell::Nested& inside);

  // Adds what `body` computes from `arguments`. It sees this scope's names.
  Items run(const ModelGraph& body, const Items& arguments);
  Items run(const ModelGraph& body, const Items& arguments, const std::vector<std::string>& wanted);

  Guesses& guesses() const { return conversion_.guesses; }

 private:
  Scope child(Graph& graph, Known& known);
  Item find(const std::string& name);
  Item find_elsewhere(const std::string& name);
  void convert(const ModelNode& node);
  ModelNode with_references_resolved(const ModelNode& node) const;
  Items results_of(const ModelNode& node, const Items& inputs);
  Items call_function(const ModelFunction& function, const ModelNode& node, Items arguments);

  Conversion& conversion_;
  Graph& graph_;
  Known& known_;
  int64_t opset_;
  const Attributes* parameters_ = nullptr;  // Of the function that this is in.
  Scope* outer_ = nullptr;
  spell::Nested* nested_ = nullptr;  // If the outer scope's nodes go to another graph.
  const ModelGraph* body_ = nullptr;
  std::unordered_map<std::string, Item> items_;
  std::map<std::string, std::string> left_out_;  // Optional outputs that converters did not give.
};

}  // namespace burnish::onnx
