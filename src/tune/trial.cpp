#include "tune/trial.h"

#include <algorithm>
#include <utility>

namespace burnish {
namespace {

// A clear loser is this much slower than the best. Its second sample is in case the first was
// upset.
constexpr double losing_ratio = 1.1;
constexpr int64_t loser_samples = 2;
constexpr int64_t usual_samples = 5;

// A candidate's first call may have to start a GPU's driver, and have that compile it.
constexpr double gpu_loading_seconds = 20;

// The yardstick's time just now, over its time in its own trial.
std::optional<double> pace(std::optional<Yardstick>& yardstick, Device& device, Lab& lab) {
  if (!yardstick) return std::nullopt;
  try {
    return with_second_chance([&] { return lab.sample(device, job_of(yardstick->built)); }).ms /
           yardstick->ms;
  } catch (const Failure& failure) {
    std::exchange(yardstick, std::nullopt)->on_failure(failure);
    return std::nullopt;
  }
}

}  // namespace

// A shared machine's speed swings by half from one second to the next, and good schedules differ by
// a few percent. So each sample lies between two of the default, and is corrected by them. That
// also makes up for one device of a pool being slower than another.
double hold_trial(Contest& contest, Device& device, Lab& lab) {
  const Job& job = job_of(contest.candidate);
  device.check(job, contest.expected,
               lab.measuring.timeout_seconds + (lab.target.gpu ? gpu_loading_seconds : 0));
  if (lab.target.vta) return lab.sample(device, job).ms;  // Simulated cycles need no correcting.

  std::vector<double> times;
  std::optional<double> before = pace(contest.yardstick, device, lab);
  while (std::ssize(times) < lab.measuring.repeat.value_or(usual_samples)) {
    const double ms = lab.sample(device, job).ms;
    const std::optional<double> after = pace(contest.yardstick, device, lab);
    times.push_back(before && after ? ms / std::sqrt(*before * *after) : ms);
    before = after;
    if (!lab.measuring.repeat && std::ssize(times) >= loser_samples &&
        std::ranges::min(times) > losing_ratio * contest.best_ms)
      break;
  }
  // With nothing to correct them by, the fastest is the best guess, as noise only adds time.
  return before ? summarize(times).median_ms : std::ranges::min(times);
}

}  // namespace burnish
