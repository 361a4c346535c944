// Writes one TFLite node as TensorFlow nodes: its operator, with those that widen its quantised
// inputs before it, and those that quantise and activate its result after it.
#pragma once

#include "frontend/tflite/flatbuffer.h"
#include "frontend/tflite/operators.h"

namespace burnish::tflite {

struct TensorInfo {
  std::string name;
  tensorflow::TensorDeclaration declaration;
  std::optional<Quantization> quantization;
};

struct Operand {
  tensorflow::Endpoint source;
  std::optional<Quantization> quantization;
};

struct LiteNode {
  const LiteOperator& kind;
  Table stored;
  std::vector<Operand> inputs;
  std::vector<TensorInfo> outputs;  // At least one.
};

// The model's functions are the file's subgraphs. Returns where each output is.
tensorflow::Endpoints translate(const LiteNode& node, tensorflow::Model& model);

}  // namespace burnish::tflite
