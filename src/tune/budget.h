// Sharing trials and time among tasks.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "tune/settings.h"

namespace burnish {

// How things stand with one task.
struct Standing {
  double cost_ms;  // To the model: its best time, or else its estimate, for all its uses.
  int64_t trials;
  int64_t trials_since_gain;
  int64_t untried;       // Zero for a task that cannot be tuned.
  bool awaits_verdict;   // On trials of a run that was cut short.
  double setup_seconds;  // Before its next trial: for the reference, the first time.
  double trial_seconds;
  double least_ms = 0;  // What its roofline allows, for all its uses.
};

// A round of no trials only races.
struct Turn {
  size_t task;
  int trials;
  int64_t planned_trials;  // What the task would end with, if it kept its present share.
};

// What to do next, if anything. Every task has a first round, the costliest first. After that the
// turn goes to the task that can hope to save the model most for the effort: its distance from its
// roofline, over the trials that it has had, with those since its last gain counted twice. The last
// rounds are short if there are several devices, so that those all finish together.
std::optional<Turn> next_turn(std::span<const Standing> tasks, const Budget& budget,
                              double elapsed_seconds, int round_trials, int devices = 1);

}  // namespace burnish
