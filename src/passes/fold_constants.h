#pragma once

#include "graph/graph.h"

namespace burnish {

// Computes now what depends on no input.
Graph fold_constants(const Graph& graph);

}  // namespace burnish
