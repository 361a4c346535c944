#pragma once

#include "graph/graph.h"

namespace burnish {

// Computes now what depends on no input.
Graph fold_constants(const Graph& graph);

// One value as a constant, if it follows from constants.
Value folded_if_known(Value x);

}  // namespace burnish
