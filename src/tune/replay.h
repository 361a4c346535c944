// From a log back to layouts and schedules.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tune/build.h"
#include "tune/model.h"

namespace burnish {

// Gives a notice of records for other hardware, and one of those whose schedules are out of date.
void report_unusable(std::span<const Record> records, std::span<const Task> tasks,
                     const Target& target);

// The records' target, if they have just one.
std::optional<std::string> sole_target(std::span<const Record> records);

// That, with a notice; or else this machine.
Target adopt_target(std::span<const Record> records, std::optional<int> threads);

struct Replay {
  // A hash of the kernels and their schedules.
  std::string digest() const;

  Order order;
  std::vector<Task> tasks;  // The plan's distinct kernels.
  int tunable_kernels = 0;
  int recorded_kernels = 0;
  int borrowing_kernels = 0;  // With no record, and a neighbour's schedule.
  std::vector<std::string> unrecorded_tasks;
  std::vector<std::string> wrong_tasks;  // Those of them whose default has given wrong values.
  bool has_lost = false;                 // To the untuned model, which the order is then for.
};

// Gives each kernel its winner, or else what it can borrow, or else its default.
Replay replay(const Model& model, const std::optional<Layouts>& layouts, const Log& log);

// The same in the layouts that the log has chosen, unless just that has lost to the untuned model.
Replay replay(const Model& model, const Log& log);

// Throws a UserError if a tunable kernel had no record.
void require_records(const Replay& replay);

}  // namespace burnish
