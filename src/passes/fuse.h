#pragma once

#include <vector>

#include "passes/choose_layouts.h"

namespace burnish {

// The nodes of one kernel. Each gives one element at each point of the first one's shape.
struct Group {
  std::vector<const Node*> nodes;
  std::vector<ValueId> stored;  // Those of their values that something else needs.
};

// Divides the work among kernels, in an order in which they can run. A node that is in no group and
// is no view is computed by its readers, wherever they need an element.
std::vector<Group> fuse(const PlacedGraph& placed);

}  // namespace burnish
