#include "tune/race.h"

#include <algorithm>

#include "runtime/timer.h"

namespace burnish {
namespace {

constexpr int fewest_laps = 3;
constexpr int most_laps = 15;
constexpr int most_repeated_laps = 10;  // After these, the machine is simply busy.
constexpr double least_gain = 0.005;
constexpr double least_share_of_laps = 0.75;

double median(const std::vector<double>& values) { return summarize(values).median_ms; }

struct Runner {
  int entrant;
  std::vector<double> ratios;  // To the holder's time, lap by lap.
  double lap_ms = 0;
  Timeline timeline;

  bool is_exact() const { return !timeline.empty(); }

  int laps() const { return static_cast<int>(ratios.size()); }

  // The margin narrows as the evidence grows.
  bool is_running() const { return laps() < fewest_laps || median(ratios) < 1 + 0.15 / laps(); }

  bool is_clearly_faster() const {
    const auto won = std::ranges::count_if(ratios, [](double ratio) { return ratio < 1; });
    return median(ratios) < 1 - (is_exact() ? 0 : least_gain) &&
           static_cast<double>(won) >= least_share_of_laps * laps();
  }
};

}  // namespace

Verdict race(const Entrants& entrants, const std::function<protocol::Sample(int)>& sample,
             Deadline deadline) {
  std::vector<Runner> runners{{entrants.holder}};
  const auto enter = [&](int entrant) {
    if (std::ranges::count(runners, entrant, &Runner::entrant) == 0) runners.push_back({entrant});
  };
  if (entrants.fallback) enter(*entrants.fallback);
  std::ranges::for_each(entrants.rivals, enter);
  const Runner& holder = runners.front();

  std::vector<double> holder_ms;
  for (int lap = 0, repeated = 0; lap < most_laps && !holder.is_exact();) {
    const bool is_late = Deadline::clock::now() >= deadline;
    std::vector<Runner*> field;
    for (Runner& runner : runners)
      if (runner.is_running()) field.push_back(&runner);
    if (lap >= fewest_laps && (field.size() == 1 || is_late)) break;
    // No entrant always follows the same one, whose traces it might find in the caches.
    if (lap % 2 == 1) std::ranges::reverse(field);
    const bool may_repeat = repeated < most_repeated_laps && !is_late;
    const auto is_spoilt_by = [&](Runner* runner) {
      const protocol::Sample taken = sample(runner->entrant);
      runner->lap_ms = taken.ms;
      runner->timeline = taken.timeline;
      return taken.is_disturbed && may_repeat;
    };
    if (std::ranges::any_of(field, is_spoilt_by)) {
      ++repeated;
      continue;
    }
    for (Runner* runner : field) runner->ratios.push_back(runner->lap_ms / holder.lap_ms);
    holder_ms.push_back(holder.lap_ms);
    ++lap;
  }

  const auto ms_of = [&](const Runner& runner) {
    return median(runner.ratios) * median(holder_ms);
  };
  Verdict verdict{.winner = entrants.holder, .ms = ms_of(holder), .timeline = holder.timeline};
  for (const Runner& runner : runners) {
    const bool is_fallback = runner.entrant == entrants.fallback;
    if (is_fallback) verdict.fallback_ms = ms_of(runner);
    if ((is_fallback || runner.is_clearly_faster()) && ms_of(runner) < verdict.ms) {
      verdict.winner = runner.entrant;
      verdict.ms = ms_of(runner);
      verdict.timeline = runner.timeline;
    }
  }
  return verdict;
}

}  // namespace burnish
