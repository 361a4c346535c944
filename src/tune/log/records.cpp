#include "tune/log/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

namespace burnish {
namespace {

// Equal for equal schedules only.
std::string identity_of(const Schedule& schedule) {
  return fmt::format("{} {}", schedule.version, to_string(schedule));
}

RecordedTask summarize_key(std::vector<Record> records) {
  std::ranges::stable_sort(
      records, {}, [](const Record& record) { return std::pair(record.round, record.is_verdict); });
  RecordedTask task{.uses = records.back().uses};
  std::map<std::string, size_t> places;
  for (const Record& record : records) {
    const auto [place, is_new] = places.try_emplace(identity_of(record.schedule), places.size());
    if (is_new)
      task.trials.push_back(record);
    else if (record.failure)
      task.trials[place->second].failure = record.failure;
  }
  if (const Record* winner = find_winner(records)) task.winner = *winner;
  return task;
}

}  // namespace

void Log::add(Log other) {
  std::ranges::move(other.records, std::back_inserter(records));
  std::ranges::move(other.heats, std::back_inserter(heats));
  std::ranges::move(other.models, std::back_inserter(models));
}

const Record* find_winner(std::span<const Record> records) {
  std::set<std::string> failed;
  for (const Record& record : records)
    if (record.failure) failed.insert(identity_of(record.schedule));

  // Rounds tie where logs were joined. The gain over the default is then the fairest measure.
  const auto rank = [](const Record& record) {
    return std::tuple(record.is_verdict, record.round,
                      record.default_ms.value_or(record.ms) / record.ms, -record.ms,
                      identity_of(record.schedule));
  };
  const Record* winner = nullptr;
  for (const Record& record : records) {
    if (!record.is_verdict && !record.is_default) continue;
    if (failed.contains(identity_of(record.schedule))) continue;
    if (winner == nullptr || rank(record) > rank(*winner)) winner = &record;
  }
  return winner;
}

std::map<std::string, ModelVerdict> model_verdicts(const Log& log) {
  const auto rank = [](const ModelVerdict& verdict) {
    return std::tuple(!verdict.layouts.empty(), verdict.round, -verdict.ms.value_or(0),
                      verdict.layouts, verdict.contender);
  };
  std::map<std::string, ModelVerdict> last;
  for (const ModelVerdict& verdict : log.models) {
    ModelVerdict& held = last.try_emplace(verdict.key, verdict).first->second;
    if (rank(verdict) > rank(held)) held = verdict;
  }
  return last;
}

int64_t RecordedTask::failed() const {
  return std::ranges::count_if(trials,
                               [](const Record& trial) { return trial.failure.has_value(); });
}

std::vector<RecordedTask> summarize_records(const Log& log) {
  std::vector<std::string> keys;
  std::map<std::string, std::vector<Record>> groups;
  for (const Record& record : log.records) {
    if (!groups.contains(record.key)) keys.push_back(record.key);
    groups[record.key].push_back(record);
  }
  std::map<std::string, int64_t> uses;
  for (const auto& [model, verdict] : model_verdicts(log))
    for (const auto& [key, count] : verdict.uses) uses[key] += count;

  std::vector<RecordedTask> tasks;
  for (const std::string& key : keys) {
    RecordedTask& task = tasks.emplace_back(summarize_key(std::move(groups[key])));
    if (uses.contains(key) || !task.any().base.empty()) task.uses = uses[key];
  }
  return tasks;
}

Log best_of(const Log& log) {
  Log best;
  for (const RecordedTask& task : summarize_records(log)) {
    if (task.winner) {
      best.records.push_back(*task.winner);
      continue;
    }
    // These keep it from borrowing a schedule.
    std::ranges::copy_if(task.trials, std::back_inserter(best.records),
                         [](const Record& trial) { return trial.failure.has_value(); });
  }
  for (const auto& [key, verdict] : model_verdicts(log)) best.models.push_back(verdict);
  return best;
}

}  // namespace burnish
