// Gives products operands of the graph's precision, where that makes them faster. They still sum in
// float32.
#pragma once

#include "graph/graph.h"
#include "target/target.h"

namespace burnish {

Graph narrow_floats(const Graph& graph, const Target& target);

}  // namespace burnish
