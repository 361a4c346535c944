// Quantises a float model: weights to int8 by channel, and their layers' inputs to uint8.
//
// A layer is a deep product with constant weights. The rest stays in float32.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace burnish {

// Keeps the scale of an all-zero tensor a number that can be divided by.
inline constexpr double least_scale = 0x1p-40;

struct ValueRange {
  float low = 0;
  float high = 0;
};

// Over every axis, each of which stays with size 1.
Value reduce_whole(Value x, Reducer reducer);

// The model's names for its layers, in the order that the functions below use.
std::vector<std::string> list_layers(const Graph& graph);

// With two more outputs for each layer: the lowest and the highest of its input.
Graph with_ranges(const Graph& graph);

Graph quantize_layers(const Graph& graph, std::span<const ValueRange> ranges);

// With one more input, a boolean for each layer, which says whether that one is quantised.
Graph quantize_switchably(const Graph& graph, std::span<const ValueRange> ranges);

}  // namespace burnish
