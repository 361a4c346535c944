// A node that one of the user's own operators stands for.
#pragma once

#include "frontend/onnx/scope.h"

namespace burnish::onnx {

Items convert_own(const OwnConverter& converter, const ModelNode& node, Items inputs, Graph& graph);

}  // namespace burnish::onnx
