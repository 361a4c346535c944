// Gives products operands of the graph's precision, where that makes them faster. They still sum in
// float32.
#pragma once

#include "graph/graph.h"
#include "target/target.h"

namespace burnish {

// That which was asked for. Tensor cores also take a model whose products are all of halves as it
// is.
DType precision_for(const Graph& graph, const Target& target);

Graph narrow_floats(const Graph& graph, const Target& target);

}  // namespace burnish
