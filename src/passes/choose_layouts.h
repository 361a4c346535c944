#pragma once

#include <vector>

#include "graph/graph.h"
#include "target/target.h"

namespace burnish {

// Where a value lies if it is stored: inside the memory of its `owner`, which is often itself.
struct Placement {
  ValueId owner;
  Index frame_bytes;  // All of that memory.
  Index offset;       // In elements.
  Layout layout;
  // The value is there as soon as its node's inputs are, so the node needs no kernel.
  bool is_view = false;
};

struct PlacedGraph {
  Graph graph;
  std::vector<Placement> placements;  // For each value.
};

// Blocks the channels of the values around convolutions, and turns concatenation and padding into
// addressing. The model's inputs and outputs stay dense. Adds a copy where one value would have to
// be in two places.
PlacedGraph choose_layouts(Graph graph, const Target& target);

}  // namespace burnish
