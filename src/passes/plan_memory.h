#pragma once

#include "passes/make_kernels.h"
#include "passes/plan.h"

namespace burnish {

// Gives every stored value a place in one arena. Values that are never alive together share memory.
Plan plan_memory(const PlacedGraph& placed, const std::vector<FusedKernel>& kernels);

}  // namespace burnish
