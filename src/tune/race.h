// Deciding among finalists, so that noise cannot win.
//
// A machine's speed drifts by more than good schedules differ, and the best of many trials is
// partly the luckiest. So the finalists are timed afresh, in laps of one sample each, and each is
// compared with the holder's time in the same lap. A lap in which another program took a core is
// run again, since that slows some schedules far more than others. Simulated times are exact,
// so one lap settles them, however close they are.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "device/protocol.h"

namespace burnish {

struct Entrants {
  int holder;                   // Keeps its place unless it is beaten.
  std::vector<int> rivals;      // Must be clearly faster, in most laps.
  std::optional<int> fallback;  // The default. It need only be faster, and may be the holder.
};

struct Verdict {
  int winner;
  double ms = 0;
  std::optional<double> fallback_ms;  // Never less.
  Timeline timeline;                  // The winner's, if it was simulated.
};

// `sample` times one entrant. Past `deadline` only the fewest laps are run.
Verdict race(const Entrants& entrants, const std::function<protocol::Sample(int)>& sample,
             Deadline deadline);

}  // namespace burnish
