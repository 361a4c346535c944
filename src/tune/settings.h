// What a user may say about tuning. Every number is positive.
#pragma once

#include <cstdint>
#include <optional>

namespace burnish {

// With none of these, a task ends when more trials no longer pay.
struct Budget {
  std::optional<int64_t> trials;          // Over all tasks, those already in the log included.
  std::optional<double> seconds;          // For the whole command.
  std::optional<int64_t> early_stopping;  // A task ends after this many trials with no gain.
};

struct Measuring {
  // A sample is the median of at least `number` calls, which last at least `min_repeat_ms`.
  int64_t number = 1;
  double min_repeat_ms = 1;       // May be zero.
  std::optional<int64_t> repeat;  // Samples in a trial. None: two for a clear loser, else five.
  double timeout_seconds = 10;    // For a candidate's check, and for each of its samples.
};

}  // namespace burnish
