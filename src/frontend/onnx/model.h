// An ONNX model as plain data, so that only the reader knows protobuf.
#pragma once

#include <memory>
#include <set>
#include <variant>

#include "frontend/common/errors.h"
#include "frontend/common/stored.h"
#include "frontend/inputs.h"
#include "frontend/own_parts.h"

namespace burnish::onnx {

struct ModelGraph;
using Subgraph = std::shared_ptr<const ModelGraph>;

// Inside a function, this stands for an attribute of the node that calls it.
struct AttributeReference {
  std::string name;
};

// Empty for the kinds that no supported operator takes.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, std::vector<std::string>, StoredTensor, Subgraph,
                               AttributeReference>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

struct ModelNode {
  std::string name;
  std::string op;                   // "Conv", or "com.microsoft.Gelu" in another domain.
  std::vector<std::string> inputs;  // An empty name leaves one out.
  std::vector<std::string> outputs;
  Attributes attributes;
};

struct ModelPort {
  std::string name;
  int64_t element_type;  // ONNX's number, or 0 if the port is not a tensor.
  DeclaredShape shape;
};

struct ModelGraph {
  std::vector<ModelPort> inputs;  // Without those that have an initializer.
  std::vector<ModelPort> outputs;
  std::map<std::string, StoredTensor> initializers;
  std::vector<ModelNode> nodes;
  std::set<std::string> outer_names;  // What a subgraph reads of the graphs around it.
};

struct ModelFunction {
  int64_t opset;
  ModelGraph body;
  Attributes defaults;
};

struct Model {
  int64_t opset;
  ModelGraph graph;
  std::map<std::string, ModelFunction> functions;  // By the `op` of the nodes that call them.
  OwnConverters own;                               // Likewise. No function has such a name.
};

std::vector<std::string> names_of(const std::vector<ModelPort>& ports);
std::vector<const ModelGraph*> subgraphs_of(const ModelNode& node);
// Its inputs, and the outer names of its subgraphs.
std::vector<std::string> names_read_by(const ModelNode& node);

// Throws a UserError beyond what Burnish reads.
void check_opset(int64_t opset);

// From ONNX's number for an element type. The first throws a UserError if we have no such type.
DType to_dtype(int64_t element_type);
std::string element_type_name(int64_t element_type);

}  // namespace burnish::onnx
