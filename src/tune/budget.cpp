#include "tune/budget.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace burnish {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

// Fewer would not repay the reference.
constexpr double fewest_first_trials = 4;

double to_real(int64_t count) { return static_cast<double>(count); }

// A roofline is measured too, so even a task that has reached it may have a little to gain.
double headroom_ms(const Standing& task) {
  return std::max(task.cost_ms - task.least_ms, 0.02 * task.cost_ms);
}

class Planner {
 public:
  Planner(std::span<const Standing> tasks, const Budget& budget, double elapsed_seconds)
      : budget_(budget),
        trials_left_(budget.trials ? to_real(*budget.trials) : unlimited),
        seconds_left_(budget.seconds.value_or(unlimited) - elapsed_seconds) {
    for (const Standing& task : tasks) {
      trials_left_ -= to_real(task.trials);
      total_ms_ += headroom_ms(task);
    }
  }

  bool has_time() const { return seconds_left_ > 0; }

  // The most that the task could have, if it gained nothing and the others wanted none.
  double room_for(const Standing& task) const {
    if (task.setup_seconds > seconds_left_ / 2) return 0;
    const double before_giving_up = patience_with(task) - to_real(task.trials_since_gain);
    return std::min({to_real(task.untried), trials_left_, std::ceil(time_for(task)),
                     before_giving_up + (task.trials == 0 ? 1 : 0)});
  }

  double first_round_of(const Standing& task, int64_t unstarted) const {
    return std::min(std::max(trials_left_ / to_real(unstarted), 1.0),
                    std::max(time_for(task) / to_real(unstarted), fewest_first_trials));
  }

  double share_of_device(int devices) const {
    return devices > 1 ? std::ceil(trials_left_ / devices) : unlimited;
  }

  double claim_of(const Standing& task) const {
    const double trials = to_real(task.trials + task.trials_since_gain);
    return headroom_ms(task) / (trials * (budget_.seconds ? task.trial_seconds : 1));
  }

  double share_of_rest(const Standing& task) const {
    return std::min(room_for(task), share_of(task) * std::min(trials_left_, time_for(task)));
  }

 private:
  double share_of(const Standing& task) const { return headroom_ms(task) / total_ms_; }

  double time_for(const Standing& task) const {
    return (seconds_left_ - task.setup_seconds) / task.trial_seconds;
  }

  // The more a task matters, the smaller the gain that is worth looking for.
  double patience_with(const Standing& task) const {
    if (budget_.early_stopping) return to_real(*budget_.early_stopping);
    if (budget_.trials || budget_.seconds) return unlimited;
    return std::min(16 + std::floor(400 * share_of(task)), 96.0);
  }

  const Budget& budget_;
  double trials_left_;
  double seconds_left_;
  double total_ms_ = 0;
};

}  // namespace

std::optional<Turn> next_turn(std::span<const Standing> tasks, const Budget& budget,
                              double elapsed_seconds, int round_trials, int devices) {
  const Planner planner(tasks, budget, elapsed_seconds);
  if (!planner.has_time()) return std::nullopt;

  std::vector<size_t> unstarted;
  std::vector<size_t> started;
  for (size_t i = 0; i < tasks.size(); ++i) {
    if (tasks[i].awaits_verdict) return Turn{i, 0, tasks[i].trials};
    if (planner.room_for(tasks[i]) >= 1) (tasks[i].trials == 0 ? unstarted : started).push_back(i);
  }

  const auto turn_of = [&](size_t i, double wanted) {
    const double trials = std::min({wanted, to_real(round_trials), planner.room_for(tasks[i]),
                                    planner.share_of_device(devices)});
    const double planned = std::max(trials, planner.share_of_rest(tasks[i]));
    return Turn{i, static_cast<int>(trials), tasks[i].trials + static_cast<int64_t>(planned)};
  };
  if (!unstarted.empty()) {
    const size_t i = std::ranges::max(unstarted, {}, [&](size_t j) { return tasks[j].cost_ms; });
    return turn_of(i, planner.first_round_of(tasks[i], std::ssize(unstarted)));
  }
  if (started.empty()) return std::nullopt;
  return turn_of(
      std::ranges::max(started, {}, [&](size_t j) { return planner.claim_of(tasks[j]); }),
      unlimited);
}

}  // namespace burnish
