// The ranges of a model's values, where it has no samples.
#pragma once

#include <vector>

#include "passes/range.h"

namespace burnish::vta {

using Ranges = std::vector<ValueRange>;  // For each value of a graph.

// What follows from the graph's clips, whatever its inputs are.
Ranges deduce_ranges(const Graph& graph);

}  // namespace burnish::vta
