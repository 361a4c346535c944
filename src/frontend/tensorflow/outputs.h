// Finds the outputs of a GraphDef, which does not name them.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// The first output of each node that nothing reads, less the leftovers of training and saving.
std::vector<ModelPort> find_outputs(const Model& model);

// By name, with "output_2" before "output_10".
void sort_ports(std::vector<ModelPort>& ports);

}  // namespace burnish::tensorflow
