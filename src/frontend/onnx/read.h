// Parses an ONNX file.
#pragma once

#include "frontend/onnx/model.h"
#include "support/file.h"

namespace burnish::onnx {

// External data is looked for beside `path`.
Model read_model(MappedFile file, const Path& path);

}  // namespace burnish::onnx
