// What a tuning run came to. It counts the trials that were already in the log too.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tune/log/records.h"

namespace burnish {

struct TaskReport {
  void count(const std::optional<Failure>& failure);  // One more trial.

  std::string name;
  int64_t uses = 0;
  int64_t trials = 0;
  int64_t failed = 0;
  std::map<Cause, int64_t> failures;
  double seconds = 0;   // In this run.
  std::string problem;  // Why there is no valid result. Empty if there is one, which follows.
  std::string schedule;
  double latest_gflops = 0;
  double best_gflops = 0;
  double best_ms = 0;
  std::optional<double> default_ms;  // None if the default failed.
};

// One report for a task that takes several forms, with the trials of `retired` ones too.
TaskReport merge(std::span<const TaskReport> forms, TaskReport retired);

struct TuneReport {
  std::vector<TaskReport> tasks;
  double seconds = 0;
  std::optional<ModelVerdict> model;  // If the whole has raced as it now stands.
};

// [Task  3/12]  Current/Best:  188.2/ 241.7 GFLOPS | Progress: (48/96) | 6.1 s
std::string progress_line(const TaskReport& task, size_t position, size_t task_count,
                          int64_t planned_trials);

// A table of the tasks, the estimated gain and the failures by cause. Its last line is ended.
std::string to_string(const TuneReport& report);

}  // namespace burnish
