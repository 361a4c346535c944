#pragma once

#include "graph/graph.h"

namespace burnish {

// Merges the groups of a convolution until each fills whole vectors, with zeros in the weights
// between them. That multiplies the arithmetic, but by less than gathering each lane's input would
// cost.
Graph widen_groups(const Graph& graph, int64_t lanes);

}  // namespace burnish
