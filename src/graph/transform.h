// The walker that graph passes are written with.
#pragma once

#include <functional>
#include <optional>

#include "graph/graph.h"

namespace burnish {

// Given a node of the old graph and its inputs in `result`, returns what stands for its output
// there, or nothing to keep the node.
using NodeRule =
    std::function<std::optional<Value>(const Node& node, const Values& inputs, Graph& result)>;

// Builds a new graph node by node. Nodes and constants that no output needs are left out.
Graph transform(const Graph& graph, const NodeRule& rule);

}  // namespace burnish
