// The ONNX operators that Burnish supports.
#pragma once

#include "frontend/onnx/call.h"

namespace burnish::onnx {

// Adds what a node computes to the graph, and returns its outputs. It may leave out optional
// ones at the end, which are refused only if something reads them.
using Converter = Values (*)(Call&);

// Null if the operator is not supported.
Converter find_converter(std::string_view op);

}  // namespace burnish::onnx
