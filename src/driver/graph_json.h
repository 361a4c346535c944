// The graph that a package holds. docs/shipping.md describes it.
#pragma once

#include <string>

#include "graph/graph.h"
#include "ir/program.h"
#include "target/target.h"

namespace burnish {

std::string graph_json(const Graph& graph, const Program& program, const Target& target);

}  // namespace burnish
