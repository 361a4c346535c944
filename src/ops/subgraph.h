#pragma once

#include "graph/graph.h"

namespace burnish::ops {

// A graph made with Graph::nested(). It sees the symbols of the graph around it, and none of its
// values but `captures`, which are its last inputs. A constant is better added again than captured,
// since then it can be folded and packed. Its requirements are checked only when it runs.
struct Subgraph {
  Graph graph;
  Values captures;
};

}  // namespace burnish::ops
