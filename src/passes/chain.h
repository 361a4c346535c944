#pragma once

#include <functional>

#include "passes/make_kernels.h"

namespace burnish {

// Makes neighbouring kernels the stages of one, where running them tile by tile keeps what they
// pass on in the caches: a norm, an attention, or a convolution and what follows it. A chain keeps
// the group of its first kernel. `is_known` says whether a size has its value before the run
// starts, as that of scratch memory must.
std::vector<FusedKernel> chain(const PlacedGraph& placed, const std::vector<Group>& groups,
                               const Target& target,
                               const std::function<bool(const Index&)>& is_known);

}  // namespace burnish
