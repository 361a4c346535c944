// Turns products of dequantised values into products of integers, with one scale after the sum.
#pragma once

#include "graph/graph.h"

namespace burnish {

// It must come before constants are folded, which would turn the weights into floats.
Graph integer_products(const Graph& graph);

}  // namespace burnish
