// Settles which tensors of a model are its inputs and outputs.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

struct Interface {
  struct Input : ModelPort, TensorDeclaration {
    std::optional<double> value;  // From --input-values, which makes it a constant.
  };

  std::vector<Input> inputs;
  std::vector<ModelPort> outputs;
  InputShapes shapes;  // Those that the user gave, by the names that the inputs have here.
  std::vector<NodeId> after;

  Function function() const;
};

// Naming an inner tensor as an input cuts the model there.
Interface choose_interface(const Model& model, const ModelSource& source);

}  // namespace burnish::tensorflow
