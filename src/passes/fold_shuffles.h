#pragma once

#include "graph/graph.h"

namespace burnish {

// Drops a permutation of channels, spelled as a reshape, a transpose and a reshape, that only dense
// convolutions read, and permutes their constant weights instead.
Graph fold_shuffles(const Graph& graph);

}  // namespace burnish
