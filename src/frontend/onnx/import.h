// From an ONNX model to a graph of core operators.
#pragma once

#include "frontend/onnx/model.h"

namespace burnish::onnx {

// With no `output_names`, the outputs are the model's own.
Graph import_model(const Model& model, const InputSizes& sizes,
                   const std::vector<std::string>& output_names);

// Tells the user of the sizes that the model fixes and `shapes` replace.
void mention_overrides(const Model& model, const InputShapes& shapes);

// With the types that the model declares.
ModelSummary summarize(const Model& model);

}  // namespace burnish::onnx
