// What the log says about one task. A resumed run and an unbroken one know exactly the same.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tune/log/records.h"
#include "tune/task.h"

namespace burnish {

struct Trial {
  int candidate;  // A position in the task's space.
  int64_t round;
  double ms;                       // At one speed of the machine for all of a task's trials.
  std::optional<Failure> failure;  // In its trial, or later in a race.
};

// Faster, and any valid trial before one that failed.
inline bool is_better(const Trial& a, const Trial& b) {
  return std::pair(a.failure.has_value(), a.ms) < std::pair(b.failure.has_value(), b.ms);
}

// Those that have the task's key and a schedule from its space. No other is ever applied.
std::vector<Record> records_of(const Task& task, std::span<const Record> records);

class History {
 public:
  // The task outlives its history. The log may hold anything.
  History(const Task& task, std::span<const Record> log);

  void add(const Record& record);

  const std::vector<Trial>& trials() const { return trials_; }  // One for each candidate tried.
  const std::optional<Record>& winner() const { return winner_; }
  int64_t last_round() const { return last_round_; }

  const Trial* find(int candidate) const;
  std::vector<int> untried() const;  // In the order of the space.
  int64_t trials_since_gain() const;

  // The valid trials that no verdict has taken into account, the fastest first.
  std::vector<Trial> unjudged() const;

 private:
  void note(const Record& record);
  void choose_winner();

  const Task* task_;
  std::vector<Record> records_;
  std::vector<Trial> trials_;
  std::optional<Record> winner_;
  std::optional<double> yardstick_ms_;  // The default's time in the first record that has it.
  int64_t last_round_ = 0;
};

}  // namespace burnish
