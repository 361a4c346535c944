#pragma once

#include "graph/graph.h"

namespace burnish {

// Computes once what several nodes compute alike.
Graph merge_common_nodes(const Graph& graph);

}  // namespace burnish
