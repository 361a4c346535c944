#include "tune/history.h"

#include <algorithm>

namespace burnish {

std::vector<Record> records_of(const Task& task, std::span<const Record> records) {
  std::vector<Record> found;
  for (const Record& record : records)
    if (record.key == task.key && task.find(record.schedule)) found.push_back(record);
  return found;
}

History::History(const Task& task, std::span<const Record> log)
    : task_(&task), records_(records_of(task, log)) {
  // Even a round whose schedules are out of date keeps its number, so that ours come after it.
  for (const Record& record : log)
    if (record.key == task.key) last_round_ = std::max(last_round_, record.round);
  std::ranges::stable_sort(records_, {}, [](const Record& record) {
    return std::pair(record.round, record.is_verdict);
  });
  for (const Record& record : records_) note(record);
  choose_winner();
}

void History::add(const Record& record) {
  records_.push_back(record);
  last_round_ = std::max(last_round_, record.round);
  note(record);
  choose_winner();
}

void History::note(const Record& record) {
  const int candidate = task_->find(record.schedule).value();
  const auto trial = std::ranges::find(trials_, candidate, &Trial::candidate);
  const std::optional<double> beside = record.failure ? std::nullopt : record.untuned_ms();
  if (!yardstick_ms_) yardstick_ms_ = beside;
  const double ms = beside ? record.ms * (*yardstick_ms_ / *beside) : record.ms;
  if (trial == trials_.end())
    trials_.push_back({candidate, record.round, ms, record.failure});
  else if (record.failure)
    trial->failure = record.failure;
}

void History::choose_winner() {
  const Record* winner = find_winner(records_);
  winner_ = winner != nullptr ? std::optional(*winner) : std::nullopt;
}

const Trial* History::find(int candidate) const {
  const auto trial = std::ranges::find(trials_, candidate, &Trial::candidate);
  return trial == trials_.end() ? nullptr : &*trial;
}

std::vector<int> History::untried() const {
  std::vector<bool> tried(task_->space.size());
  for (const Trial& trial : trials_) tried[trial.candidate] = true;
  std::vector<int> rest;
  for (int candidate = 0; candidate < std::ssize(tried); ++candidate)
    if (!tried[candidate]) rest.push_back(candidate);
  return rest;
}

int64_t History::trials_since_gain() const {
  if (!winner_) return std::ssize(trials_);
  return &trials_.back() - find(task_->find(winner_->schedule).value());
}

std::vector<Trial> History::unjudged() const {
  const bool has_verdict = winner_ && winner_->is_verdict;
  std::vector<Trial> fresh;
  for (const Trial& trial : trials_)
    if (!trial.failure && (!has_verdict || trial.round > winner_->round)) fresh.push_back(trial);
  std::ranges::stable_sort(fresh, {}, &Trial::ms);
  return fresh;
}

}  // namespace burnish
