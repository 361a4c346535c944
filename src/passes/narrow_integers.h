// Chooses how quantised values are stored, and gives products the operands of the CPU's dot
// product.
#pragma once

#include "graph/graph.h"
#include "target/target.h"

namespace burnish {

Graph narrow_integers(const Graph& graph, const Target& target);

}  // namespace burnish
