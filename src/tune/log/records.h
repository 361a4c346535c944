// What a tuning log holds. docs/records.md has the format.
//
// A task is tuned in rounds. A round writes a record for each of its trials, and then a verdict:
// the schedule that won when the best so far were timed again, in turns. Only verdicts displace the
// default, and the order of the lines means nothing, so logs may be joined, sorted and pruned.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/failure.h"
#include "runtime/activity.h"
#include "schedule/schedule.h"

namespace burnish {

// The most that a machine's threads can do together.
struct Roofline {
  double gflops;
  double gigabytes_per_second;  // From memory.
};

struct Record {
  std::string key;
  std::string base;  // The key of the same kernel in the default layouts, if that is another.
  std::string task;
  std::string layer;           // A node of the model that uses it. Any text.
  std::vector<int64_t> sizes;  // By which its neighbours are found.
  int64_t uses = 1;
  int64_t flops = 0;
  int64_t bytes = 0;  // Of its inputs and outputs.
  std::string target;
  std::string hardware;
  int64_t round = 0;
  Schedule schedule;
  bool is_default = false;
  bool is_verdict = false;
  std::optional<Failure> failure;
  double ms = 0;                     // Unless it failed.
  std::optional<double> default_ms;  // What the default took beside it.
  std::optional<Roofline> roofline;  // In a verdict.
  Timeline timeline;                 // In a verdict, if it was simulated.

  double gflops() const { return static_cast<double>(flops) / ms * 1e-6; }
  std::optional<double> untuned_ms() const { return is_default ? ms : default_ms; }
};

// One kernel in all its layouts, and the conversions of its input, timed in turns.
struct Heat {
  std::string key;
  std::string target;
  std::string hardware;
  std::map<std::string, double> ms;  // By key. One that failed is absent.
};

// What the graph tuner and the races of the whole model have come to.
struct ModelVerdict {
  std::string key;
  std::string target;
  std::string hardware;
  int64_t round = 0;
  std::string layouts;                           // Empty until the graph tuner has chosen.
  std::map<std::string, std::string> proposals;  // The layouts that each method would choose.
  std::map<std::string, int64_t> uses;           // Of the keys whose uses the layouts change.
  // The race against the untuned model, if there has been one.
  std::string contender;  // A hash of the kernels and schedules that ran.
  std::optional<double> ms;
  std::optional<double> default_ms;
  bool is_default = false;  // The untuned model won.
};

struct Log {
  std::vector<Record> records;
  std::vector<Heat> heats;
  std::vector<ModelVerdict> models;

  void add(Log other);
};

// The record to compile with, among those of one key: the last round's verdict, or else the
// default's trial, or else null. A schedule that has ever failed does not win.
const Record* find_winner(std::span<const Record> records);

// The last verdict on each model, by key.
std::map<std::string, ModelVerdict> model_verdicts(const Log& log);

// What a log says about one key.
struct RecordedTask {
  std::vector<Record> trials;  // One for each schedule, by round. It has failed if it ever did.
  std::optional<Record> winner;
  int64_t uses = 0;  // In the layouts that were chosen.

  const Record& any() const { return trials.front(); }
  int64_t failed() const;
};

// In the order of first appearance.
std::vector<RecordedTask> summarize_records(const Log& log);

// No more than `compile` needs to make the same libraries.
Log best_of(const Log& log);

}  // namespace burnish
