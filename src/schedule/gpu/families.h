// The schedule families of GPUs. Each pair is the `list` and `apply` of a Family.
#pragma once

#include <span>

#include "schedule/family.h"

namespace burnish::gpu {

std::span<const Family> families();

// No reduction: a thread for each vector of results.
std::vector<Choice> list_elementwise(const Kernel& kernel, const Target& target);
ScheduledLoops apply_elementwise(const Kernel& kernel, const Knobs& knobs, const Target& target);

// A thread reduces for a few results of its own: depthwise convolutions and pools.
std::vector<Choice> list_stencils(const Kernel& kernel, const Target& target);
ScheduledLoops apply_stencil(const Kernel& kernel, const Knobs& knobs, const Target& target);

// Several threads reduce for each result: means, maxima, a vector by a matrix.
std::vector<Choice> list_reductions(const Kernel& kernel, const Target& target);
ScheduledLoops apply_reduction(const Kernel& kernel, const Knobs& knobs, const Target& target);

// Matrix products, and convolutions as implicit ones, by tiles in shared memory.
std::vector<Choice> list_contractions(const Kernel& kernel, const Target& target);
ScheduledLoops apply_contraction(const Kernel& kernel, const Knobs& knobs, const Target& target);

// The same for halves, on tensor cores.
std::vector<Choice> list_tensor_products(const Kernel& kernel, const Target& target);
ScheduledLoops apply_tensor_product(const Kernel& kernel, const Knobs& knobs, const Target& target);

// A convolution of stride 1 with constant weights, done with fewer multiplications.
std::vector<Choice> list_winograds(const Kernel& kernel, const Target& target);
ScheduledLoops apply_winograd(const Kernel& kernel, const Knobs& knobs, const Target& target);

// Several stages, with a block for each row: norms and softmax.
std::vector<Choice> list_rows(const Kernel& kernel, const Target& target);
ScheduledLoops apply_rows(const Kernel& kernel, const Knobs& knobs, const Target& target);

// The stages of an attention in one launch, with an online softmax.
std::vector<Choice> list_attentions(const Kernel& kernel, const Target& target);
ScheduledLoops apply_attention(const Kernel& kernel, const Knobs& knobs, const Target& target);

// The same for halves, on tensor cores.
std::vector<Choice> list_tensor_attentions(const Kernel& kernel, const Target& target);
ScheduledLoops apply_tensor_attention(const Kernel& kernel, const Knobs& knobs,
                                      const Target& target);

// Any several stages, one after another, each with its default schedule.
std::vector<Choice> list_stages(const Kernel& kernel, const Target& target);
ScheduledLoops apply_stages(const Kernel& kernel, const Knobs& knobs, const Target& target);

}  // namespace burnish::gpu
