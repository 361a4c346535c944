// The CPU's schedule families. Each pair is the `list` and `apply` of a Family.
#pragma once

#include "schedule/family.h"

namespace burnish::cpu {

// A sum of products, of which one factor is the same for a whole vector of results: convolutions
// and matrix products.
std::vector<Choice> list_contractions(const Kernel& kernel, const Target& target);
ScheduledLoops apply_contraction(const Kernel& kernel, const Knobs& knobs, const Target& target);

// A contraction that slides constant weights over its input, done with fewer multiplications.
std::vector<Choice> list_winograds(const Kernel& kernel, const Target& target);
ScheduledLoops apply_winograd(const Kernel& kernel, const Knobs& knobs, const Target& target);

// A large contraction with constant weights, on a compact copy of its rows.
std::vector<Choice> list_compacts(const Kernel& kernel, const Target& target);
ScheduledLoops apply_compact(const Kernel& kernel, const Knobs& knobs, const Target& target);

// A large contraction with constant weights, done with fewer multiplications.
std::vector<Choice> list_strassens(const Kernel& kernel, const Target& target);
ScheduledLoops apply_strassen(const Kernel& kernel, const Knobs& knobs, const Target& target);

// A contraction of narrow numbers with constant weights, on Intel's tile registers.
std::vector<Choice> list_amx_products(const Kernel& kernel, const Target& target);
ScheduledLoops apply_amx_product(const Kernel& kernel, const Knobs& knobs, const Target& target);

// The loops of a contraction around other arithmetic than its product: distances.
std::vector<Choice> list_pairwise(const Kernel& kernel, const Target& target);
ScheduledLoops apply_pairwise(const Kernel& kernel, const Knobs& knobs, const Target& target);

// Any other reduction, for a vector of results at a time: depthwise convolutions and pools.
std::vector<Choice> list_stencils(const Kernel& kernel, const Target& target);
ScheduledLoops apply_stencil(const Kernel& kernel, const Knobs& knobs, const Target& target);

// Any other reduction, for a vector of its terms at a time: softmax and norms along rows.
std::vector<Choice> list_reductions(const Kernel& kernel, const Target& target);
ScheduledLoops apply_reduction(const Kernel& kernel, const Knobs& knobs, const Target& target);

// No reduction.
std::vector<Choice> list_elementwise(const Kernel& kernel, const Target& target);
ScheduledLoops apply_elementwise(const Kernel& kernel, const Knobs& knobs, const Target& target);

// Several stages, a tile of each at a time: norms, and what follows a convolution or a product.
std::vector<Choice> list_chains(const Kernel& kernel, const Target& target);
ScheduledLoops apply_chain(const Kernel& kernel, const Knobs& knobs, const Target& target);

// The stages of an attention, for a block of its keys at a time.
std::vector<Choice> list_online_softmaxes(const Kernel& kernel, const Target& target);
ScheduledLoops apply_online_softmax(const Kernel& kernel, const Knobs& knobs, const Target& target);

}  // namespace burnish::cpu
