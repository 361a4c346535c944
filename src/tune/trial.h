// One candidate's trial: its check, and its time.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <span>

#include "tune/lab.h"

namespace burnish {

// Code that should work may be struck by what another left behind, or by the system. So it fails
// only if it does so on a fresh worker too.
template <class Step>
auto with_second_chance(const Step& step) {
  try {
    return step();
  } catch (const Failure&) {
    return step();
  }
}

// The default schedule. All others are timed beside it.
struct Yardstick {
  Built built;
  double ms;  // In its own trial.
  std::function<void(const Failure&)> on_failure;
};

struct Contest {
  Built candidate;
  std::span<const Blob> expected;
  std::optional<Yardstick> yardstick;  // It is dropped if it fails.
  double best_ms = INFINITY;
};

// The candidate's time, at the speed that the machine had in the yardstick's trial. Throws a
// Failure.
double hold_trial(Contest& contest, Device& device, Lab& lab);

}  // namespace burnish
