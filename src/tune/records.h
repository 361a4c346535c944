// The log of tuning records: one versioned JSON object a line. docs/tuning.md has the format.
//
// A task is tuned in rounds. A round writes a record for each of its trials, and then a verdict:
// the schedule that won when the best so far were timed again, in turns. Only verdicts displace the
// default, and the order of the lines means nothing, so logs may be joined, sorted and pruned.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/failure.h"
#include "schedule/schedule.h"
#include "support/file.h"

namespace burnish {

struct Record {
  std::string key;
  std::string task;  // For people, and for finding seeds.
  int64_t flops = 0;
  std::string target;
  std::string hardware;
  int64_t round = 0;
  Schedule schedule;
  bool is_default = false;
  bool is_verdict = false;
  std::optional<Failure> failure;
  double ms = 0;                     // Unless it failed.
  std::optional<double> default_ms;  // In a verdict: what the default took beside it.

  double gflops() const { return static_cast<double>(flops) / ms * 1e-6; }
};

// One line, without its end.
std::string to_json(const Record& record);

// Whether a file that starts with these bytes is meant as a tuning log, ours or TVM's.
bool looks_like_records(std::string_view contents);

// Lines that cannot be used are skipped, with a notice for each kind. A file that holds nothing
// else, such as one of TVM's logs, is a UserError.
std::vector<Record> read_records(const Path& path);

// The record to compile with, among those of one key: the last round's verdict, or else the
// default's trial, or else null. A schedule that has ever failed does not win.
const Record* find_winner(std::span<const Record> records);

// What a log says about one key.
struct RecordedTask {
  std::string task;
  std::string target;
  int64_t trials = 0;
  int64_t failed = 0;
  std::optional<Record> winner;
};

// In the order of first appearance.
std::vector<RecordedTask> summarize_records(std::span<const Record> records);

}  // namespace burnish
