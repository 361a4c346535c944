#pragma once

#include <chrono>
#include <vector>

#include "runtime/abi.h"

namespace burnish {

// Charges the time between two meetings to the step that the second ends.
struct ClockBarrier : abi::Barrier {
  using Clock = std::chrono::steady_clock;

  ClockBarrier(abi::Barrier* wrapped, int64_t steps)
      : abi::Barrier{&ClockBarrier::meet}, inner(wrapped), steps_ms(steps), last(Clock::now()) {}

  static void meet(abi::Barrier* base, int64_t thread, int64_t step) {
    auto& self = *static_cast<ClockBarrier*>(base);
    self.inner->wait(self.inner, thread, step);
    if (thread != 0 || step == abi::no_step) return;
    const Clock::time_point now = Clock::now();
    self.steps_ms[step] += std::chrono::duration<double, std::milli>(now - self.last).count();
    self.last = now;
  }

  abi::Barrier* inner;
  std::vector<double> steps_ms;
  Clock::time_point last;
};

}  // namespace burnish
