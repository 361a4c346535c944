#include "support/thread_clock.h"

namespace burnish {

// Windows counts a thread's time in ticks of 16 ms, which say nothing of a kernel's call. So here
// a thread never seems to lose its core, and only the median keeps disturbed calls out of a sample.
std::chrono::nanoseconds thread_running_time() {
  return std::chrono::steady_clock::now().time_since_epoch();
}

}  // namespace burnish
