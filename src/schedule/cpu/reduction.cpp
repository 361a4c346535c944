// The lanes take consecutive terms of one result, and are folded together at the end.
//
//   vectors   how many vectors of totals there are, to hide their latency
#include <algorithm>

#include "schedule/cpu/access.h"
#include "schedule/cpu/contraction.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/tiling.h"

namespace burnish::cpu {
namespace {

VectorLoop choose_terms(const Kernel& kernel, Nest& nest, int64_t lanes) {
  return choose_vector_loop(kernel, nest, merge_contiguous(nest, nest.reduction_loops()), lanes);
}

}  // namespace

std::vector<Choice> list_reductions(const Kernel& kernel, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  Nest nest(kernel.stages[0]);
  if (nest.reduction_loops().empty() || find_contraction(kernel, lanes)) return {};
  const VectorLoop terms = choose_terms(kernel, nest, lanes);
  // Where the stencil family is clearly better, trials here would be wasted.
  if (terms.cost > 2 * choose_vector_loop(kernel, nest, nest.spatial_loops(), lanes).cost)
    return {};

  std::vector<Choice> choices;
  const double share = busiest_share(typical_extent(nest, nest.spatial_loops()), target.threads);
  for (const int64_t vectors : {1, 2, 4}) {
    if (vectors > 1 && typical_extent(nest, terms.loop) < 2 * vectors * lanes) break;
    choices.push_back(
        {{{"vectors", vectors}}, terms.cost * share * (0.5 + 2.0 / static_cast<double>(vectors))});
  }
  return choices;
}

ScheduledLoops apply_reduction(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  Nest nest(kernel.stages[0]);
  const Var terms = choose_terms(kernel, nest, lanes).loop;
  const std::vector<Load> constants = packable_along(kernel, nest, terms);

  vectorize(nest, terms, knobs.at("vectors") * lanes);
  ScheduledLoops result;
  for (const Load& read : constants) result.packings.push_back(nest.pack(read.buffer));
  share_out(nest, nest.spatial_loops());
  result.body = nest.lower();
  return result;
}

}  // namespace burnish::cpu
