// Which nodes of a graph are needed, and in what order.
#pragma once

#include "frontend/onnx/model.h"

namespace burnish::onnx {

// The nodes that `outputs` depend on, each after those that it reads, and otherwise as in the file.
// A value that is defined twice, or never, or by way of itself is a UserError.
std::vector<const ModelNode*> order_nodes(const ModelGraph& graph,
                                          const std::vector<std::string>& outputs);

}  // namespace burnish::onnx
