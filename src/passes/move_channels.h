// Takes out the transposes between the layers of a model whose images have their channels last.
#pragma once

#include "graph/graph.h"

namespace burnish {

// After constants are folded. A graph with no ops::channels_first or channels_last stays as it is.
Graph move_channels(const Graph& graph);

}  // namespace burnish
