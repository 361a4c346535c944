#include "support/thread_clock.h"

#include <ctime>

namespace burnish {

std::chrono::nanoseconds thread_running_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace burnish
