// The search of one task, a round at a time: propose, build, check, time, and race the best.
//
// With several devices, several rounds of one task may be under way. Each keeps to one device. One
// race at a time judges whatever trials have ended by then, whichever rounds they came from.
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
#include "tune/trial.h"
#include "tune/tuners/tuner.h"

namespace burnish {

// What steers the searches of one run.
struct Guide {
  Tuner& tuner;
  std::vector<Record> earlier;  // From --tuning-records.
};

struct Round {
  std::vector<int> candidates;
  bool runs_reference = false;
};

// The reference is scalar code, and may take far longer than a candidate.
double reference_timeout_seconds(const Task& task, const Measuring& measuring);

// It takes the lab's mutex itself. Only one thread may open rounds and learn, as those use the
// tuner.
class Search {
 public:
  // The arguments outlive the search, which carries on from the lab's journal.
  Search(const Task& task, Lab& lab, const Guide& guide);

  // Takes in a record of this task that another run has written.
  void hear(const Record& record);

  // Chooses up to `trials` candidates, which count as tried from now on. The round must be played.
  Round open_round(int trials);

  // Calls `after_trial` after each. May throw OutOfTime, and after any exception can only report.
  void play(const Round& round, const std::function<void()>& after_trial);

  void learn();

  Standing standing() const;
  TaskReport report() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  // These are called with the mutex held. Those that are given it let go of it while they work.
  void look_around();
  std::vector<int> untried() const;
  std::vector<int> choose(int count, Lock& lock);
  std::optional<Built> build(std::vector<int> candidates, bool with_reference, Lock& lock);
  void run_reference(const Built& reference, Lease& lease, Lock& lock);
  void try_candidate(int candidate, Lease& lease, Lock& lock);
  void judge(Lease& lease, Lock& lock);
  void drop_builds();
  const Trial* yardstick() const;
  bool has_time_for_trial() const;
  Entrants choose_entrants(std::span<const Trial> fresh) const;
  Record record_of(int candidate) const;
  void write(const Record& record);
  void write_failure(int candidate, const Failure& failure);
  double best_ms() const;
  std::string problem() const;

  const Task& task_;
  Lab& lab_;
  const Guide& guide_;
  History history_;
  std::set<int> beyond_device_;            // Candidates that need a feature which it lacks.
  std::optional<std::vector<int>> seeds_;  // From its first round on.
  int64_t round_ = 0;                      // The number that a trial gets as it ends.
  int open_rounds_ = 0;                    // That have trials to make.
  bool is_racing_ = false;
  std::set<int> promised_;  // To those rounds.
  std::map<int, Built> built_;
  std::set<int> finalists_;  // Of the last race.
  std::optional<std::vector<Blob>> expected_;
  std::optional<Failure> reference_failure_;

  int rounds_in_play_ = 0;  // Open, or racing.
  Deadline counted_;        // While there are any, `seconds_` is up to this.
  double seconds_ = 0;
  double trial_seconds_ = 0.05;
};

}  // namespace burnish
