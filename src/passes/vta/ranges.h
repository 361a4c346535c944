// The lowest and the highest that a value can be, which decide its scale.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace burnish::vta {

struct Range {
  double low = -INFINITY;
  double high = INFINITY;

  bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
};

using Ranges = std::vector<Range>;  // For each value of a graph.

// What follows from the graph's clips, whatever its inputs are.
Ranges deduce_ranges(const Graph& graph);

// With one more output: the lowest and the highest element of each of `values`, in turn.
Graph observe(Graph graph, std::span<const ValueId> values);

}  // namespace burnish::vta
