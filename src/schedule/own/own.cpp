#include "schedule/own/own.h"

#include <algorithm>

#include "ir/own_schedule.h"
#include "schedule/cpu/access.h"
#include "schedule/cpu/tiling.h"
#include "support/error.h"

namespace burnish {
namespace {

class Replayer {
 public:
  Replayer(const Kernel& kernel, const OwnSchedule::Setting& setting, int64_t lanes)
      : kernel_(kernel),
        setting_(setting),
        lanes_(lanes),
        nest_(kernel.stages[0]),
        loops_(kernel.stages[0].axes) {
    for (const Var& loop : nest_.reduction_loops()) loops_.push_back(loop);
  }

  ScheduledLoops run() && {
    for (const Step& step : setting_.steps) take(step);
    if (setting_.shared.empty()) shared_ = {nest_.add_unit_loop()};
    for (const Var& loop : find(setting_.shared)) shared_.push_back(loop);
    nest_.move_outermost(shared_);
    nest_.move_innermost(find(setting_.order));
    nest_.move_innermost(vector_loops_);
    for (const Var& loop : find(setting_.unrolled)) nest_.unroll(loop);

    ScheduledLoops result;
    for (const OwnSchedule::Cache& cache : setting_.caches) stage(cache, result.packings);
    cpu::share_out(nest_, shared_);
    result.body = nest_.lower();
    return result;
  }

 private:
  using Step = OwnSchedule::Step;

  std::vector<Var> find(const std::vector<int>& numbers) const {
    std::vector<Var> found;
    for (const int number : numbers) found.push_back(loops_.at(number));
    return found;
  }

  bool reduces(const Var& loop) const {
    return std::ranges::count(nest_.reduction_loops(), loop) > 0;
  }

  void take(const Step& step) {
    const std::vector<Var> loops = find(step.loops);
    if (step.kind == Step::Kind::split) return split(loops[0], step.size);
    if (step.kind == Step::Kind::vectorize) return vectorize(loops[0], step.size);
    nest_.move_innermost(loops);
    loops_.push_back(nest_.fuse(loops));
  }

  void split(const Var& loop, int64_t size) {
    const bool is_unrolled = std::ranges::count(setting_.unrolled, std::ssize(loops_) + 1) > 0;
    const Split halves =
        nest_.split(loop, std::clamp<int64_t>(most_iterations(loop), 1, size),
                    is_unrolled && !reduces(loop) ? Tail::own_code : Tail::shorter);
    loops_.insert(loops_.end(), {halves.outer, halves.inner});
  }

  void vectorize(const Var& loop, int64_t vectors) {
    // The lanes of a reduction are folded together at the end, so its vectors are one wide one.
    const bool is_wide = reduces(loop);
    const Split halves =
        nest_.split(loop, vectors * lanes_, is_wide ? Tail::shorter : Tail::own_code);
    loops_.push_back(halves.outer);
    vector_loops_ = {halves.inner};
    if (!is_wide) {
      const Split each = nest_.split(halves.inner, lanes_);
      vector_loops_ = {each.outer, each.inner};
      nest_.unroll(each.outer);
    }
    nest_.vectorize(vector_loops_.back());
  }

  void stage(const OwnSchedule::Cache& cache, std::vector<Packing>& packings) {
    const Nest plain(kernel_.stages[0]);
    const std::vector<Load> before = operands_of(plain.reduced_loads()),
                            now = operands_of(nest_.reduced_loads());
    // Two operands that turn out to be one value leave fewer to choose from.
    if (cache.operand >= std::min(before.size(), now.size())) return;
    const Load &written = before[cache.operand], &operand = now[cache.operand];
    const auto is_inside = [&](const Var& loop) { return any_depends_on(operand.indices, loop); };
    const auto first = std::ranges::find(setting_.order, cache.loop);
    const std::vector<Var> inside = find(
        {first == setting_.order.end() ? setting_.order.begin() : first + 1, setting_.order.end()});
    if (written.buffer != operand.buffer || !is_box(written, kernel_.stages[0])) return;

    // A fused loop would repeat a constant for each iteration of its other parts.
    if (cpu::is_packable(kernel_, plain, written) &&
        std::ranges::count(setting_.steps, Step::Kind::fuse, &Step::kind) == 0)
      packings.push_back(nest_.pack(operand.buffer));
    else if (std::ranges::any_of(inside, is_inside) ||
             std::ranges::any_of(vector_loops_, is_inside))
      nest_.copy_at(operand, loops_.at(cache.loop));
  }

  const Kernel& kernel_;
  const OwnSchedule::Setting& setting_;
  int64_t lanes_;
  Nest nest_;
  std::vector<Var> loops_;  // By number, with those that steps have since replaced.
  std::vector<Var> shared_;
  std::vector<Var> vector_loops_;
};

}  // namespace

std::vector<Choice> list_own_schedules(const Kernel& kernel, const Target& target) {
  // Nothing is known of which is best, so they stay in the user's order.
  const double cycles = static_cast<double>(std::max<int64_t>(count_flops(kernel), 1)) /
                        (target.lanes(DType::f32) * target.threads);
  std::vector<Choice> choices;
  for (const OwnSchedule::Setting& setting : kernel.own_schedule->settings)
    choices.push_back({setting.knobs, cycles});
  return choices;
}

ScheduledLoops apply_own_schedule(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const std::vector<OwnSchedule::Setting>& settings = kernel.own_schedule->settings;
  const auto setting = std::ranges::find(settings, knobs, &OwnSchedule::Setting::knobs);
  ensure(setting != settings.end(), "the knobs are a setting of the user's schedule");
  return Replayer(kernel, *setting, target.lanes(DType::f32)).run();
}

}  // namespace burnish
