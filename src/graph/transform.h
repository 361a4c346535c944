// The walker that graph passes are written with.
#pragma once

#include <functional>
#include <optional>

#include "graph/graph.h"

namespace burnish {

// Given a node of the old graph and its inputs in `result`, returns what stands for its output
// there, or nothing to keep the node, with any change that it made to the inputs.
using NodeRule =
    std::function<std::optional<Value>(const Node& node, Values& inputs, Graph& result)>;

// Given an output's number and its value in the new graph, returns what to output.
using OutputRule = std::function<Value(size_t number, Value output)>;

// Builds a new graph node by node. Nodes and constants that no output of the old one needs are left
// out.
Graph transform(const Graph& graph, const NodeRule& rule, const OutputRule& output_rule = nullptr);

Graph remove_dead_nodes(const Graph& graph);

// Moves those nodes up to their inputs, but not to before a symbol is bound.
Graph hoist(const Graph& graph, const std::function<bool(const Node&)>& is_early);

}  // namespace burnish
