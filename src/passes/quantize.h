// Quantises a float model: weights to int8 by channel, and their layers' inputs to uint8.
//
// A layer is a deep product with constant weights. The rest stays in float32.
#pragma once

#include <span>
#include <vector>

#include "passes/range.h"

namespace burnish {

// Over every axis, each of which stays with size 1.
Value reduce_whole(Value x, Reducer reducer);

// Their inputs, in the order that the functions below use.
std::vector<ScaledValue> list_layers(const Graph& graph);

Graph quantize_layers(const Graph& graph, std::span<const ValueRange> ranges);

// With one more input, a boolean for each layer, which says whether that one is quantised.
Graph quantize_switchably(const Graph& graph, std::span<const ValueRange> ranges);

}  // namespace burnish
