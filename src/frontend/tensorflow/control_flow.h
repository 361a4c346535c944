// Turns TensorFlow 1's branches and loops into nodes that call functions.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// Of those that `function` needs. Frozen graphs of TensorFlow 2 have them too.
void restore_control_flow(Model& model, const Function& function);

}  // namespace burnish::tensorflow
