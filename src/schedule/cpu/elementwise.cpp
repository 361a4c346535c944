// A vector at a time, in the order of the output. There is nothing to choose.
#include <algorithm>

#include "schedule/cpu/access.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/tiling.h"
#include "schedule/long_chain.h"

namespace burnish::cpu {
namespace {

// Several vectors take the steps of a long chain together, where they lie side by side.
int64_t width_for(const Nest& nest, const Var& loop, int64_t lanes) {
  const int64_t wide = most_vectors_in_step * lanes;
  if (find_long_chains(values_of(nest.writes())).size() != 1 || typical_extent(nest, loop) < wide)
    return lanes;
  const auto is_plain = [&](const Load& access) { return vector_cost(access, loop, wide) == 1; };
  return std::ranges::all_of(nest.other_loads(), is_plain) &&
                 std::ranges::all_of(written_places(nest), is_plain)
             ? wide
             : lanes;
}

}  // namespace

std::vector<Choice> list_elementwise(const Kernel& kernel, const Target& target) {
  const Nest nest(kernel.stages[0]);
  if (!nest.reduction_loops().empty()) return {};
  const VectorLoop vector =
      choose_vector_loop(kernel, nest, nest.spatial_loops(), target.lanes(DType::f32));
  return {{{}, vector.cost / target.threads}};
}

ScheduledLoops apply_elementwise(const Kernel& kernel, const Knobs& /*knobs*/,
                                 const Target& target) {
  const int64_t lanes = target.lanes(DType::f32);
  Nest nest(kernel.stages[0]);
  std::vector<Var> loops = merge_contiguous(nest, nest.spatial_loops());
  const Var vector_loop = choose_vector_loop(kernel, nest, loops, lanes).loop;
  std::ranges::replace(loops, vector_loop,
                       vectorize(nest, vector_loop, width_for(nest, vector_loop, lanes)));
  loops = in_memory_order(nest, loops, written_places(nest).at(0));

  // A serial run of the innermost loop pays for the divisions that find a thread's place.
  constexpr int64_t longest_run = 64;
  const int64_t extent = typical_extent(nest, loops.back());
  const int64_t run = nest.extent(loops.back()).is_constant()
                          ? divide_up(extent, divide_up(extent, longest_run))
                          : longest_run;
  loops.back() = nest.split(loops.back(), run).outer;
  share_out(nest, loops);
  return {nest.lower()};
}

}  // namespace burnish::cpu
