// A TensorFlow model as plain data, so that only the readers know a file format.
//
// The nodes of the main graph and of every function lie in one array. A function is no more than a
// cut through it: the tensors that it is given, and those that it returns. So a model that the user
// cuts short, a function of the library and an arm of a TensorFlow 1 branch are one kind of thing.
#pragma once

#include <compare>
#include <variant>

#include "frontend/common/errors.h"
#include "frontend/common/stored.h"
#include "frontend/inputs.h"
#include "frontend/spell/quantization.h"
#include "frontend/tensorflow/item.h"

namespace burnish::tensorflow {

using NodeId = int;

// A tensor: one output of a node.
struct Endpoint {
  static constexpr int effect = -1;  // In place of an output, for a node that must only have run.

  NodeId node;
  int output = 0;

  auto operator<=>(const Endpoint&) const = default;
};

using Endpoints = std::vector<Endpoint>;

// One of our types, or the name of one that we lack.
using TypeEntry = std::variant<DType, std::string_view>;

struct ElementType {
  std::optional<DType> dtype;  // None if we have no such type.
  std::string name;

  static ElementType of(DType dtype) { return {dtype, std::string(to_string(dtype))}; }
  static ElementType listed(std::span<const TypeEntry> table, int64_t number);
  DType need() const;  // Throws a UserError if there is none.
};

enum class FunctionId : int {};

// Empty for the kinds that no supported operator takes. A tensor of strings is a list of them.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<std::string>, ElementType, DeclaredShape, StoredTensor,
                               Quantization, FunctionId, std::vector<FunctionId>>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

class Call;
using Converter = Items (*)(Call&);

struct ModelNode {
  std::string name;
  std::string op;               // As the file spells it.
  Converter convert = nullptr;  // Null if Burnish lacks the operator.
  Endpoints inputs;
  std::vector<NodeId> after;  // Its control inputs.
  Attributes attributes;
  // It changes a variable, or follows or calls a node that does. No other control input matters.
  bool has_effect = false;

  // Null if it is absent, or of another kind.
  template <class T>
  const T* find(std::string_view attribute) const {
    const auto found = attributes.find(attribute);
    return found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
  }

  std::vector<FunctionId> functions() const;
};

struct Function {
  Endpoints arguments;
  Endpoints results;
  std::vector<NodeId> after;  // What runs whether or not a result needs it.
};

struct ModelPort {
  std::string name;
  Endpoint tensor;
};

struct TensorDeclaration {
  ElementType type;
  DeclaredShape shape;
};

struct Model {
  std::string format;
  std::vector<ModelNode> nodes;
  std::vector<Function> functions;
  // A GraphDef declares no inputs. It takes the placeholders that its outputs need.
  std::vector<ModelPort> inputs;
  std::vector<ModelPort> outputs;
  std::vector<NodeId> after;  // What the main graph runs whether or not an output needs it.
  std::map<std::string, Endpoint, std::less<>> names;  // Of the main graph's tensors, less ":0".
  std::map<Endpoint, TensorDeclaration> declarations;  // Of those that the file describes.
  OperatorCounts operators;
  std::set<std::string> unsupported;

  const Function& function(FunctionId id) const { return functions.at(static_cast<size_t>(id)); }
  FunctionId add(Function function);
  NodeId add(ModelNode node);

  // "name" or "name:2".
  std::optional<Endpoint> find(std::string_view name) const;
  std::string name_of(Endpoint tensor) const;
};

}  // namespace burnish::tensorflow
