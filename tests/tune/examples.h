// Tasks and records made by hand.
#pragma once

#include "tune/log/records.h"
#include "tune/task.h"

namespace burnish {

inline Schedule numbered(int64_t number, std::string family = "tiles") {
  return {.family = std::move(family), .knobs = {{"number", number}}};
}

// It has no kernel, so it serves where nothing is compiled.
inline Task task_of(const std::vector<Schedule>& schedules) {
  Task task{.key = "key", .planned = {.description = "triple"}, .uses = {0}, .flops = 300'000};
  for (const Schedule& schedule : schedules) task.space.push_back({schedule, 1e-3});
  return task;
}

inline Record trial(const Schedule& schedule, int64_t round, double ms) {
  return {.key = "key",
          .task = "triple",
          .flops = 300'000,
          .target = "llvm",
          .hardware = "hardware",
          .round = round,
          .schedule = schedule,
          .is_default = schedule == numbered(0),
          .ms = ms};
}

inline Record verdict(const Schedule& schedule, int64_t round, double ms, double default_ms) {
  Record record = trial(schedule, round, ms);
  record.is_verdict = true;
  record.default_ms = default_ms;
  return record;
}

inline Record failed(const Schedule& schedule, int64_t round) {
  Record record = trial(schedule, round, 0);
  record.failure = Failure(Cause::crash, "signal 11");
  return record;
}

}  // namespace burnish
