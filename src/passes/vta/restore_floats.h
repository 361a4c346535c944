#pragma once

#include "graph/graph.h"

namespace burnish::vta {

// Turns a quantised model into the float model that it stands for. Where it rounded to 8 bits, it
// now only clips, so its ranges can still be read from it. VTA has no zero points and rescales by
// shifts, so the model's own integers are of no use to it as they are.
Graph restore_floats(const Graph& graph);

}  // namespace burnish::vta
