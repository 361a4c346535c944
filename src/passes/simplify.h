#pragma once

#include "graph/graph.h"

namespace burnish {

// Drops moves that move nothing, and joins two of a kind into one. No element's value changes.
Graph simplify(const Graph& graph);

}  // namespace burnish
