#pragma once

#include "passes/vta/find_layers.h"
#include "passes/vta/ranges.h"

namespace burnish::vta {

// Replaces each layer with an ops::PackedLayer. Values pass from one to the next as packed bytes,
// and the host converts those that it writes or reads. The layers' sources and results have finite
// `ranges`.
Graph offload_layers(const Graph& graph, std::span<const Layer> layers, const Ranges& ranges,
                     const Config& config);

}  // namespace burnish::vta
