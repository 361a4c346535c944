// From an ONNX model to a graph of core operators.
#pragma once

#include "frontend/onnx/model.h"

namespace burnish::onnx {

// With no `output_names`, the outputs are the model's own.
Graph import_model(const Model& model, const InputShapes& shapes,
                   const std::vector<std::string>& output_names);

// With the types that the model declares.
ModelSummary summarize(const Model& model);

}  // namespace burnish::onnx
