// What nodes need, with their subgraphs and the functions that they call.
#pragma once

#include <span>

#include "frontend/onnx/model.h"

namespace burnish::onnx {

// A function's nodes are counted once, and calls of it are not.
OperatorCounts count_operators(const Model& model, std::span<const ModelNode* const> nodes);
OperatorCounts unsupported_among(const OperatorCounts& counts, const Model& model);

// The number of nodes once every call is written out. Recursion, nesting that is too deep and too
// many nodes are UserErrors.
int64_t expanded_size(const Model& model, std::span<const ModelNode* const> nodes);

}  // namespace burnish::onnx
