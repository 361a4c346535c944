#pragma once

#include <functional>

#include "passes/choose_layouts.h"
#include "passes/plan.h"

namespace burnish {

// Takes a graph from its front end's form as far as its layouts.
using Prepare = std::function<PlacedGraph(Graph)>;

// Fuses a graph into kernels, and writes the host program that calls them. The graphs of branches
// and loops become part of the same program, and share its memory.
Plan sequence(const PlacedGraph& placed, const Target& target, const Prepare& prepare);

}  // namespace burnish
