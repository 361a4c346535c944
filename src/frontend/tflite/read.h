// Parses a TFLite file, as a TensorFlow model.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tflite {

// Without a signature, the model is the first subgraph, and its ports have the names of their
// tensors.
tensorflow::Model read_model(MappedFile file, const std::optional<std::string>& signature);

}  // namespace burnish::tflite
