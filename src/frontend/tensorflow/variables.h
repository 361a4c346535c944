// A model's variables: their saved values, and the nodes that would change them.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// Gives each variable the attribute "value". Which saved tensor is whose follows from what the
// model's own `restore` node would do, which holds for every version of TensorFlow.
void restore_variables(Model& model, NodeId restore,
                       const std::map<std::string, StoredTensor>& saved);

// Sets `has_effect`.
void find_effects(Model& model);

}  // namespace burnish::tensorflow
