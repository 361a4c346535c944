// The table of TensorFlow's operators.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// Null if Burnish lacks the operator.
Converter find_converter(std::string_view op);

// The number of the first output in the group that has this name. Functions name outputs so.
int find_output(std::string_view op, std::string_view name);

}  // namespace burnish::tensorflow
