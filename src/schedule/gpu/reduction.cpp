// A block has `results` vectors of `lanes` results, and `sharers` threads take turns at the terms
// of each. The sharers are neighbours if the terms are; if the results are, the block lies `across`
// them. Where there are few results, `split` blocks share their terms, and a second launch folds
// what those have found.
#include <cmath>

#include "ir/instructions.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/points.h"
#include "schedule/gpu/totals.h"
#include "target/traffic.h"

namespace burnish::gpu {
namespace {

// A split is for work that fills no GPU without one, and leaves each thread something to do.
constexpr int64_t most_unsplit_blocks = 64, least_split_turns = 8;

class SharedReduction {
 public:
  explicit SharedReduction(const Kernel& kernel)
      : stage_(kernel.stages[0]),
        reduction_(reduction_of(stage_.writes)),
        axes_(in_order_of_writes(stage_)),
        depth_(in_order_of_reads(*reduction_, kernel)) {}

  void list(bool is_across, int64_t lanes, int64_t split, const Gpu& gpu,
            std::vector<Choice>& choices) const {
    if ((is_across ? axes_ : depth_).empty() || (split > 1 && reduction_->sources.size() > 1) ||
        (lanes > 1 && (!is_across || mod(axes_.back().extent(), lanes) != 0)))
      return;
    const int64_t vectors = divide_up(count_points(axes_), lanes), terms = count_points(depth_);
    const double instructions =
                     count_instructions(reduction_->sources) + 2 * static_cast<double>(lanes),
                 bytes = count_bytes(reduction_->sources, (is_across ? axes_ : depth_).back()),
                 folding = split > 1 ? estimate_points(fold_parts(parts(split)), gpu) : 0;
    for (int64_t sharers = 4; sharers <= std::min<int64_t>(1024, terms); sharers *= 2) {
      for (int64_t results = is_across ? 8 / lanes : 1; results <= 32 && results < 2 * vectors;
           results *= 2) {
        const int64_t threads = sharers * results, blocks = divide_up(vectors, results),
                      turns = divide_up(terms, sharers * split);
        if (threads < warp_threads ||
            (split > 1 && (blocks > most_unsplit_blocks || turns < least_split_turns)))
          continue;
        const Work work{
            .blocks = static_cast<double>(blocks * split),
            .threads = threads,
            .shared_bytes =
                threads * folding_bytes(*reduction_, partners_of(results, sharers, is_across), gpu),
            .registers = 56 + 8 * lanes,
            .instructions = 40 + static_cast<double>(turns) * instructions +
                            20 * static_cast<double>(lanes) * std::log2(sharers),
            .waits = 1 + static_cast<double>(turns) / 8,
            .cache_bytes =
                static_cast<double>(vectors * lanes) * static_cast<double>(terms) * bytes};
        if (is_within_limits(work, gpu))
          choices.push_back({{{"results", results},
                              {"lanes", lanes},
                              {"sharers", sharers},
                              {"across", is_across},
                              {"split", split}},
                             estimate(work, gpu) + folding});
      }
    }
  }

  Stmt apply(const Knobs& knobs, const Gpu& gpu) const {
    const int64_t results = knobs.at("results"), lanes = knobs.at("lanes"),
                  sharers = knobs.at("sharers"), split = knobs.at("split");
    const bool is_across = knobs.at("across") != 0;
    const Buffer found = parts(split);
    const Index vectors = floor_div(found.shape()[1], lanes);
    const Var block = Var::axis("block", ceil_div(vectors, results) * split),
              thread = Var::axis("thread", results * sharers);
    const Index sharer = is_across ? floor_div(thread, results) : mod(thread, sharers),
                part = mod(block, split),
                vector = floor_div(block, split) * results +
                         (is_across ? mod(thread, results) : floor_div(thread, sharers));
    // Threads beyond the last result repeat it, as all must take part in the folding.
    const auto result = [&](const Index& lane) { return min(vector, vectors - 1) * lanes + lane; };

    const Totals totals(*reduction_, lanes);
    const Stmt add =
        in_turns(product(extents_of(depth_)), part * sharers + sharer, sharers * split,
                 [&](const Index& term) {
                   return in_lanes(lanes, [&](const Index& lane) {
                     return totals.add(point_of(depth_, term, point_of(axes_, result(lane))), lane);
                   });
                 });
    const Stmt fold = unrolled(lanes, [&](const Index& lane) {
      return fold_partners(reduction_->reducer, totals.places(lane), thread,
                           partners_of(results, sharers, is_across));
    });
    const Stmt write = in_lanes(lanes, [&](const Index& lane) {
      if (split > 1) return assign({found, {part, result(lane)}}, totals.values(lane)[0]);
      return make_store(
          writes_with(stage_.writes, point_of(axes_, result(lane)), totals.values(lane)));
    });
    Stmt first =
        launch(block, thread,
               totals.around(make_block(
                   {add, fold, make_if(is_equal(sharer, 0) && is_less(vector, vectors), write)})));
    if (split == 1) return first;
    return make_allocate(found, Storage::scratch,
                         make_block({first, launch_points(fold_parts(found), gpu)}));
  }

 private:
  static Partners partners_of(int64_t results, int64_t sharers, bool is_across) {
    return is_across ? Partners{results, results * sharers} : Partners{1, sharers};
  }

  Buffer parts(int64_t split) const {
    return {"parts", reduction_->sources[0].dtype(), {split, product(extents_of(axes_))}};
  }

  Stage fold_parts(const Buffer& found) const {
    const auto part = [&](int64_t i) {
      return Exprs{load(found, {i, flatten(to_indices(axes_), extents_of(axes_))})};
    };
    Exprs total = part(0);
    for (int64_t i = 1; i < found.shape()[0].constant(); ++i)
      total = combine(reduction_->reducer, total, part(i));
    return {stage_.axes, writes_with(stage_.writes, {}, total)};
  }

  const Stage& stage_;
  std::shared_ptr<const Reduction> reduction_;
  std::vector<Var> axes_;
  std::vector<Var> depth_;
};

}  // namespace

std::vector<Choice> list_reductions(const Kernel& kernel, const Target& target) {
  if (!reduction_of(kernel.stages[0].writes)) return {};
  const SharedReduction reduction(kernel);
  std::vector<Choice> choices;
  for (const bool is_across : {false, true})
    for (const int64_t lanes : {1, 4})
      for (const int64_t split : {1, 8, 64})
        reduction.list(is_across, lanes, split, *target.gpu, choices);
  return choices;
}

ScheduledLoops apply_reduction(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return {SharedReduction(kernel).apply(knobs, *target.gpu)};
}

}  // namespace burnish::gpu
