// Gives products operands of the graph's precision, where that makes them faster. They still sum in
// float32.
#pragma once

#include "graph/graph.h"
#include "target/target.h"

namespace burnish {

// The graph's own. On tensor cores, a graph whose products are all of one kind of half has that.
DType precision_for(const Graph& graph, const Target& target);

Graph narrow_floats(const Graph& graph, const Target& target);

}  // namespace burnish
