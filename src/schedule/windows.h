// Lets a tile of a stage be scheduled as a small kernel of its own, whose buffers are windows on
// the real ones, and then puts its loops back in terms of those.
#pragma once

#include <map>

#include "schedule/family.h"

namespace burnish {

// Element `i` of a window is `whole[outer..., origin + i]`.
struct Window {
  Buffer whole;
  Indices origin;
  Indices outer;
};

using Windows = std::map<Buffer, Window>;

// The loops on the whole buffers, and on one thread. Where a constant's window moves with some of
// the `counters`, its packing gets an axis for each of them.
ScheduledLoops close_windows(const ScheduledLoops& loops, Windows windows = {},
                             const std::vector<Var>& counters = {});

}  // namespace burnish
