// The searches of one run, which take turns.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/console.h"
#include "tune/model.h"
#include "tune/search.h"

namespace burnish {

// A user sees the tasks of the model in its default layouts. In other layouts a task is one or more
// other kernels, each with a search of its own, and it is reported as their sum.
class Campaign {
 public:
  // The model, the lab and the guide outlive the campaign, whose time counts from `start`.
  Campaign(const Model& model, std::vector<Task> tasks, Lab& lab, const Guide& guide,
           int round_trials, Deadline start);

  // From now on, searches for the tasks' schedules in these layouts.
  void adopt(const Layouts& layouts);

  // Takes in what other runs have added to the log.
  void catch_up();

  // Plays rounds until the budget is spent, or no more would pay. May throw OutOfTime.
  void search(const Budget& budget);

  int64_t size() const { return std::ssize(keys_); }
  int64_t trials() const;  // Of its tasks, in any layouts.
  int64_t unstarted() const;
  double cost_ms() const;
  double elapsed_seconds() const;

  // Shows another step of the run in place of a task's progress.
  void show(std::string_view text) { progress_.update(text); }

  // Leaves a line of progress for each task.
  TuneReport finish();

 private:
  struct Form {
    Task task;
    size_t number;  // Of the task that it is a form of.
    std::unique_ptr<Search> search;
  };

  struct Play {
    Search* search;
    std::function<void()> run;
  };

  std::optional<Play> open_round(const Budget& budget);
  void search_in_lanes(const Budget& budget);
  void activate(std::vector<Task> tasks);
  size_t number_of(const std::string& key, const std::string& base) const;
  void retire(const Record& trial);
  TaskReport report(size_t number) const;

  const Model& model_;
  Lab& lab_;
  const Guide& guide_;
  int round_trials_;
  Deadline start_;
  std::vector<std::string> keys_;  // Of the tasks, by number.
  std::map<std::string, Form> forms_;
  std::vector<Form*> active_;
  std::vector<TaskReport> retired_;  // By number: the trials of its forms that are not active.
  ProgressLine progress_;
  std::mutex mutex_;  // While there are lanes, for those two. It is taken before the lab's.
  std::atomic<bool> is_abandoned_ = false;  // One lane has thrown, so the others are to stop.
};

}  // namespace burnish
