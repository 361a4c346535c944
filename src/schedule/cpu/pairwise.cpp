// A reduction over pairs of a row and a column, whose term is other arithmetic than a product:
//
//   result[batch..., row, column] =
//       reduce over depth of f(scalars[row, depth], vectors[depth, column])
//
// Distances, kernels of kernel methods and the products of other semirings are such. Each element
// serves a whole row or column of results, as in a matrix product, so it takes that one's loops
// and knobs.
#include <algorithm>

#include "schedule/cpu/access.h"
#include "schedule/cpu/contraction.h"
#include "schedule/cpu/families.h"

namespace burnish::cpu {
namespace {

// Roughly those for one term, if it is plain arithmetic that is short enough to unroll.
std::optional<int> instructions_in_term(const Reduction& reduction) {
  constexpr int most = 8;
  const auto* last = reduction.sources[0].as<Apply>();
  int count = reduction.reducer == Reducer::sum && last && last->fn == Fn::mul ? 0 : 1;
  for_each_node(reduction.sources, [&](const Expr& x) {
    const auto* apply = x.as<Apply>();
    if (apply && apply->fn != Fn::guard && !is_transcendental(apply->fn))
      ++count;
    else if (!x.as<Constant>() && !(x.as<Load>() && x.dtype() == DType::f32))
      count += most + 1;
  });
  return count <= most ? std::optional(count) : std::nullopt;
}

std::optional<Contraction> find_pairwise(const Kernel& kernel, int64_t lanes) {
  constexpr int64_t fewest_rows = 4;
  const std::shared_ptr<const Reduction> reduction = reduction_of(kernel.stages[0].writes);
  if (!reduction || reduction->sources.size() > 1 || reduction->sources[0].dtype() != DType::f32)
    return std::nullopt;
  const std::vector<Load> operands = loads_in(reduction->sources);
  const std::optional<int> instructions = instructions_in_term(*reduction);
  if (operands.size() < 2 || !instructions || find_contraction(kernel, lanes)) return std::nullopt;
  std::optional<Contraction> form = arrange_operands(kernel, operands, lanes);
  if (!form || product(extents_of(form->rows)).typical() < fewest_rows) return std::nullopt;
  form->instructions = *instructions;
  return form;
}

}  // namespace

std::vector<Choice> list_pairwise(const Kernel& kernel, const Target& target) {
  const std::optional<Contraction> form = find_pairwise(kernel, target.lanes(DType::f32));
  return form ? list_tilings_of(*form, kernel, target) : std::vector<Choice>();
}

ScheduledLoops apply_pairwise(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return apply_tiling(find_pairwise(kernel, target.lanes(DType::f32)).value(), kernel, knobs,
                      target);
}

}  // namespace burnish::cpu
