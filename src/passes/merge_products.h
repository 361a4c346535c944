#pragma once

#include "graph/graph.h"

namespace burnish {

// Makes one product, and slices of it, of those that multiply one value by constant matrices: an
// attention's queries, keys and values. It takes only those whose results other products can read
// in place, after at most a bias, so it adds no copy and parts no product from its epilogue.
Graph merge_products(const Graph& graph);

}  // namespace burnish
