// What all the measurements of one run share.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "device/devices.h"
#include "tune/build.h"
#include "tune/log/log_file.h"
#include "tune/settings.h"

namespace burnish {

// A program that follows a run. Any of the run's threads may call these, so they must be quick.
struct Watcher {
  std::function<void(const Record&)> on_trial = [](const Record& /*trial*/) {};
  // Once it has, no more rounds begin, and the run ends as if its budget had.
  std::function<bool()> has_enough = [] { return false; };
};

struct Lab {
  // Times one kernel, with the caches as the rest of the model would leave them.
  protocol::Sample sample(Device& device, const Job& job, int64_t fewest_calls = 1) {
    const protocol::Sample taken = device.sample(
        job,
        {std::max(measuring.number, fewest_calls), measuring.min_repeat_ms, model_weights_bytes},
        measuring.timeout_seconds);
    ++samples;
    if (taken.is_disturbed) ++disturbed_samples;
    return taken;
  }

  // How many pieces of work should be under way at once. Building and timing never overlap on one
  // machine, but a remote device has its next piece built while it measures.
  int lanes() const { return devices.are_undisturbed() ? 2 * std::max(devices.count(), 1) : 1; }

  // One is built while the next waits its turn. More would only be chosen with less knowledge, and
  // be built long after a deadline.
  int most_unbuilt_rounds() const { return builds_remotely ? std::max(devices.count(), 2) : 2; }

  Target target;
  Builder build;
  Devices& devices;
  Journal& journal;
  Measuring measuring;
  int64_t model_weights_bytes = 0;
  std::optional<Roofline> roofline;
  Deadline deadline = no_deadline;  // For trials. The devices' own leaves time for a last race.
  Watcher watcher;
  bool builds_remotely = false;
  double reference_gflops = 2;  // A guess, until a large reference has run.
  std::atomic<int> unbuilt_rounds = 0;
  std::atomic<int64_t> samples = 0;
  std::atomic<int64_t> disturbed_samples = 0;

  // While there are lanes, it guards the journal and the searches. Nothing slow is done under it.
  std::mutex mutex;
};

}  // namespace burnish
