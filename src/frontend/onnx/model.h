// An ONNX model as plain data, so that only the reader knows protobuf.
#pragma once

#include <variant>

#include "frontend/inputs.h"

namespace burnish::onnx {

// A tensor that could not be read matters only if it is used, and after unsupported operators.
using StoredTensor = std::variant<Tensor, UserError>;

inline const Tensor& unpack(const StoredTensor& stored) {
  if (const auto* error = std::get_if<UserError>(&stored)) throw *error;
  return std::get<Tensor>(stored);
}

// Empty for the kinds that no supported operator takes.
using Attribute = std::variant<std::monostate, int64_t, float, std::string, std::vector<int64_t>,
                               std::vector<float>, StoredTensor>;

struct ModelNode {
  std::string name;
  std::string op;                   // "Conv", or "com.microsoft.Gelu" in another domain.
  std::vector<std::string> inputs;  // An empty name leaves one out.
  std::vector<std::string> outputs;
  std::map<std::string, Attribute, std::less<>> attributes;
  std::vector<ModelNode> nested;  // The nodes of its subgraphs, at every depth.
};

struct ModelPort {
  std::string name;
  int64_t element_type;  // ONNX's number, or 0 if the port is not a tensor.
  std::optional<std::vector<DeclaredDim>> shape;
};

struct Model {
  int64_t opset;
  std::vector<ModelPort> inputs;  // Without those that have an initializer.
  std::vector<ModelPort> outputs;
  std::map<std::string, StoredTensor> initializers;
  std::vector<ModelNode> nodes;
};

// From ONNX's number for an element type. The first throws a UserError if we have no such type.
DType to_dtype(int64_t element_type);
std::string element_type_name(int64_t element_type);

}  // namespace burnish::onnx
