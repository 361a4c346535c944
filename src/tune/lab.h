// What all the measurements of one run share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "tune/build.h"
#include "tune/log/log_file.h"
#include "tune/settings.h"

namespace burnish {

struct Lab {
  // Times one kernel, with the caches as the rest of the model would leave them.
  protocol::Sample sample(const Job& job, int64_t fewest_calls = 1) {
    const protocol::Sample taken = device.sample(
        job,
        {std::max(measuring.number, fewest_calls), measuring.min_repeat_ms, model_weights_bytes},
        measuring.timeout_seconds);
    ++samples;
    if (taken.is_disturbed) ++disturbed_samples;
    return taken;
  }

  Target target;
  Builder build;
  Device& device;
  Journal& journal;
  Measuring measuring;
  int64_t model_weights_bytes = 0;
  std::optional<Roofline> roofline;
  Deadline deadline = no_deadline;  // For trials. The device's own leaves time for a last race.
  double reference_gflops = 2;      // A guess, until a large reference has run.
  int64_t samples = 0;
  int64_t disturbed_samples = 0;
};

}  // namespace burnish
