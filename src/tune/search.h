// The search of one task, a round at a time: propose, build, check, time, and race the best.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tune/budget.h"
#include "tune/history.h"
#include "tune/lab.h"
#include "tune/race.h"
#include "tune/summary.h"

#include "tune/tuners/tuner.h"

namespace burnish {

// What steers the searches of one run.
struct Guide {
  Tuner& tuner;
  std::vector<Record> earlier;  // From --tuning-records.
};

class Search {
 public:
  // The arguments outlive the search, which carries on from the lab's journal.
  Search(const Task& task, Lab& lab, const Guide& guide);

  // Takes in a record of this task that another run has written.
  void hear(const Record& record);

  // Makes up to `trials` trials, calling `after_trial` after each. May throw OutOfTime.
  void play_round(int trials, const std::function<void()>& after_trial);

  Standing standing() const;
  TaskReport report() const;

 private:
  void look_around();
  std::vector<int> choose(int count);
  void build(std::vector<int> candidates, bool with_reference);

  void run_reference(const Built& reference);
  protocol::Sample sample(int candidate);
  const Trial* yardstick() const;
  std::optional<double> pace();
  double measure(int candidate);
  bool has_time_for_trial() const;
  Entrants choose_entrants(std::span<const Trial> fresh) const;
  void judge();
  Record record_of(int candidate) const;
  void write(const Record& record);
  void write_failure(int candidate, const Failure& failure);
  double best_ms() const;
  std::string problem() const;

  const Task& task_;
  Lab& lab_;
  const Guide& guide_;
  History history_;
  std::optional<std::vector<int>> seeds_;  // From its first round on.
  int64_t round_ = 0;
  std::map<int, Built> built_;
  std::set<int> finalists_;  // Of the last race.
  std::optional<std::vector<Blob>> expected_;
  std::optional<Failure> reference_failure_;

  double seconds_ = 0;
  double trial_seconds_ = 0.05;
};

}  // namespace burnish
