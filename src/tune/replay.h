// From a log back to schedules.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tune/records.h"
#include "tune/task.h"

namespace burnish {

// Those that have the task's key and a schedule from its space. No other is ever applied.
std::vector<Record> records_of(const Task& task, std::span<const Record> records);

// Gives a notice of records for other hardware, and one of those whose schedules are out of date.
void report_unusable(std::span<const Record> records, std::span<const Task> tasks,
                     const Target& target);

// The records' target if they have just one, with a notice; or else this machine.
Target adopt_target(std::span<const Record> records, std::optional<int> threads);

struct Replay {
  std::vector<Schedule> schedules;  // For each kernel: its winner, or else its default.
  int tunable_kernels = 0;
  int recorded_kernels = 0;
  std::vector<std::string> unrecorded_tasks;
};

Replay replay(const Plan& plan, const Target& target, std::span<const Record> records);

// Throws a UserError if a tunable kernel had no record.
void require_records(const Replay& replay);

}  // namespace burnish
