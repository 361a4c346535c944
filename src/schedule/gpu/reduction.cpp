// A block has `results` results, and `sharers` threads take turns at the terms of each. The sharers
// are neighbours if the terms are; if the results are, the block lies `across` them.
#include <cmath>

#include "ir/instructions.h"
#include "schedule/gpu/cost.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/totals.h"

namespace burnish::gpu {
namespace {

Partners partners_of(int64_t results, int64_t sharers, bool is_across) {
  return is_across ? Partners{results, results * sharers} : Partners{1, sharers};
}

}  // namespace

std::vector<Choice> list_reductions(const Kernel& kernel, const Target& target) {
  const Stage& stage = kernel.stages[0];
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  if (!reduction) return {};
  const std::vector<Var> axes = in_order_of_writes(stage),
                         depth = in_order_of_reads(*reduction, kernel);
  const int64_t points = count_points(axes), terms = count_points(depth);
  const double instructions = count_instructions(reduction->sources) + 2;
  std::vector<Choice> choices;
  for (const bool is_across : {false, true}) {
    if ((is_across ? axes : depth).empty()) continue;
    const double bytes = count_bytes(reduction->sources, (is_across ? axes : depth).back());
    for (int64_t sharers = 4; sharers <= std::min<int64_t>(1024, terms); sharers *= 2) {
      for (int64_t results = is_across ? 8 : 1; results <= 32 && results < 2 * points;
           results *= 2) {
        const int64_t threads = sharers * results;
        const double turns = std::ceil(static_cast<double>(terms) / static_cast<double>(sharers));
        const Work work{
            .blocks = std::ceil(static_cast<double>(points) / static_cast<double>(results)),
            .threads = threads,
            .shared_bytes =
                threads *
                folding_bytes(*reduction, partners_of(results, sharers, is_across), *target.gpu),
            .registers = 64,
            .instructions = 40 + turns * instructions + 20 * std::log2(sharers),
            .waits = 1 + turns / 8,
            .cache_bytes = static_cast<double>(points) * static_cast<double>(terms) * bytes};
        if (threads >= warp_threads && is_within_limits(work, *target.gpu))
          choices.push_back({{{"results", results}, {"sharers", sharers}, {"across", is_across}},
                             estimate(work, *target.gpu)});
      }
    }
  }
  return choices;
}

ScheduledLoops apply_reduction(const Kernel& kernel, const Knobs& knobs, const Target& /*target*/) {
  const Stage& stage = kernel.stages[0];
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  const std::vector<Var> axes = in_order_of_writes(stage),
                         depth = in_order_of_reads(*reduction, kernel);
  const int64_t results = knobs.at("results"), sharers = knobs.at("sharers");
  const bool is_across = knobs.at("across") != 0;

  const Index points = product(extents_of(axes));
  const Var block = Var::axis("block", ceil_div(points, results)),
            thread = Var::axis("thread", results * sharers);
  const Index sharer = is_across ? floor_div(thread, results) : mod(thread, sharers),
              result =
                  block * results + (is_across ? mod(thread, results) : floor_div(thread, sharers));
  // Threads beyond the last result repeat it, as all must take part in the folding.
  const Substitution point = at_point(axes, min(result, points - 1));
  const Totals totals(*reduction);
  const Stmt body = make_block(
      {in_turns(product(extents_of(depth)), sharer, sharers,
                [&](const Index& term) { return totals.add(at_point(depth, term, point)); }),
       fold_partners(reduction->reducer, totals.places(), thread,
                     partners_of(results, sharers, is_across)),
       make_if(is_equal(sharer, 0) && is_less(result, points),
               make_store(writes_with(stage.writes, point, totals.values())))});
  return {launch(block, thread, totals.around(body))};
}

}  // namespace burnish::gpu
