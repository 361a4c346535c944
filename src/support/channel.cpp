#include "support/channel.h"

#include <algorithm>

namespace burnish {

Deadline deadline_after(double seconds) {
  constexpr double a_century = 3e9;
  const std::chrono::duration<double> wait(std::min(seconds, a_century));
  return Deadline::clock::now() + std::chrono::duration_cast<Deadline::duration>(wait);
}

std::chrono::milliseconds wait_until(Deadline deadline) {
  using std::chrono::milliseconds;
  return std::clamp<milliseconds>(
      std::chrono::ceil<milliseconds>(deadline - Deadline::clock::now()), milliseconds::zero(),
      std::chrono::hours(1));
}

}  // namespace burnish
