// From a front end's graph to kernels with their places in memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "passes/choose_layouts.h"
#include "passes/plan.h"

namespace burnish {

// Receives the text of the IR after each pass.
using PassObserver = std::function<void(std::string_view pass, const std::string& text)>;

// The passes that leave a graph in the model's own types. They may be run again.
Graph simplify_model(Graph graph, const Target& target, const PassObserver& observer = nullptr);

// Those, and the others as far as the default layouts, which the graph tuner may then rearrange.
PlacedGraph place_model(Graph graph, const Target& target, const PassObserver& observer = nullptr);

// The rest: fusion, kernels, the host program and its memory.
Plan plan_model(const PlacedGraph& placed, const Target& target,
                const PassObserver& observer = nullptr);

}  // namespace burnish
