// Parses TensorFlow's files.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

Model read_graph_def(MappedFile file);

// `file` is the saved_model.pb in `folder`. By default the signature is "serving_default", or the
// only one.
Model read_saved_model(MappedFile file, const Path& folder,
                       const std::optional<std::string>& signature);

}  // namespace burnish::tensorflow
