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
#include "tune/build.h"
#include "tune/history.h"
#include "tune/race.h"
#include "tune/report.h"
#include "tune/settings.h"
#include "tune/tuner.h"

namespace burnish {

// What the searches of one run share.
struct Lab {
  Target target;
  Builder build;
  Device& device;
  Tuner& tuner;
  LineFile& log;
  Measuring measuring;
  int64_t model_weights_bytes = 0;
  Deadline deadline = no_deadline;  // For trials. The device's own leaves time for a last race.
  double reference_gflops = 2;      // A guess, until a large reference has run.
  int64_t samples = 0;
  int64_t disturbed_samples = 0;
};

class Search {
 public:
  // The task and the lab outlive the search. It carries on from `log`, and tries the best of
  // `earlier` first.
  Search(const Task& task, Lab& lab, std::span<const Record> log, std::span<const Record> earlier);

  // Makes up to `trials` trials, calling `after_trial` after each. May throw OutOfTime.
  void play_round(int trials, const std::function<void()>& after_trial);

  Standing standing() const;
  TaskReport report() const;

 private:
  std::vector<int> choose(int count);
  void build(std::vector<int> candidates, bool with_reference);
  const Job& job_of(int candidate) const;
  void run_reference(const Built& reference);
  protocol::Sample sample(int candidate);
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
  History history_;
  std::vector<int> seeds_;
  int64_t round_ = 0;
  std::map<int, Built> built_;
  std::set<int> finalists_;  // Of the last race.
  std::optional<std::vector<Blob>> expected_;
  std::optional<Failure> reference_failure_;
  double seconds_ = 0;
  double trial_seconds_ = 0.05;
};

}  // namespace burnish
