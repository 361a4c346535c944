// From a front end's graph to kernels with their places in memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "graph/graph.h"
#include "passes/plan.h"
#include "target/target.h"

namespace burnish {

// Receives the text of the IR after each pass.
using PassObserver = std::function<void(std::string_view pass, const std::string& text)>;

Plan plan_model(Graph graph, const Target& target, const PassObserver& observer = nullptr);

}  // namespace burnish
