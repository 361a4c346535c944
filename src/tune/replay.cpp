#include "tune/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/console.h"
#include "support/hash.h"
#include "support/text.h"
#include "tune/transfer.h"

namespace burnish {
namespace {

bool has_wrong_default(std::span<const Record> records) {
  return std::ranges::any_of(records, [](const Record& record) {
    return record.is_default && record.failure && record.failure->cause() == Cause::wrong_values;
  });
}

}  // namespace

void report_unusable(std::span<const Record> records, std::span<const Task> tasks,
                     const Target& target) {
  const std::string hardware = hardware_key(target);
  std::map<std::string, int64_t> by_target;
  std::map<std::pair<std::string, int>, int64_t> by_family;
  for (const Record& record : records) {
    const auto task = std::ranges::find(tasks, record.key, &Task::key);
    if (record.hardware != hardware)
      ++by_target[record.target];
    else if (task != tasks.end() && !task->find(record.schedule))
      ++by_family[{record.schedule.family, record.schedule.version}];
  }
  for (const auto& [other, count] : by_target)
    notice(fmt::format("not applying {} for another target, '{}'; this one is '{}'",
                       count_of(count, "record"), other, to_string(target)));
  for (const auto& [family, count] : by_family)
    notice(fmt::format(
        "not applying {} with schedules that this Burnish does not have (family {}, version {})",
        count_of(count, "record"), quote(family.first), family.second));
}

std::optional<std::string> sole_target(std::span<const Record> records) {
  const auto is_alike = [&](const Record& other) { return other.hardware == records[0].hardware; };
  if (records.empty() || !std::ranges::all_of(records, is_alike)) return std::nullopt;
  return records[0].target;
}

Target adopt_target(std::span<const Record> records, std::optional<int> threads) {
  const std::optional<std::string> text = sole_target(records);
  if (!text) {
    if (!records.empty())
      notice("the records are for several targets, so compiling for this machine; see --target");
    return Target::parse("llvm", threads);
  }
  return at_place("--tuning-records", [&] {
    Target target = Target::parse(*text, threads);
    notice(fmt::format("adopting the records' target, '{}'", *text));
    return target;
  });
}

std::string Replay::digest() const {
  std::string text;
  for (const Task& task : tasks) text += task.key + to_string(order.schedules[task.uses[0]]);
  return hash_hex(text);
}

Replay replay(const Model& model, const std::optional<Layouts>& layouts, const Log& log) {
  Replay result{.order = {layouts ? model.plan(*layouts) : model.plan()}};
  result.tasks = model.kernels_of(layouts ? result.order.plan : model.plan());
  result.order.schedules.resize(result.order.plan.kernels.size());
  // Only what a pruned log still has may lend, so that it gives the same library.
  std::vector<Record> best = best_of(log).records;
  const std::string hardware = hardware_key(model.target());
  std::erase_if(best, [&](const Record& record) { return record.hardware != hardware; });

  std::vector<Record> decisive;
  std::ranges::copy_if(log.records, std::back_inserter(decisive), [](const Record& record) {
    return record.is_verdict || record.is_default || record.failure;
  });

  for (const Task& task : result.tasks) {
    const std::vector<Record> own = records_of(task, decisive);
    const Record* winner = find_winner(own);
    // A kernel whose own schedules have failed is no place for an unchecked one.
    const std::optional<int> loan =
        own.empty() && task.is_tunable() ? borrow(task, best) : std::nullopt;
    for (const int use : task.uses)
      result.order.schedules[use] =
          winner != nullptr ? winner->schedule : task.space.at(loan.value_or(0)).schedule;

    if (!task.is_tunable()) continue;
    const auto uses = static_cast<int>(task.uses.size());
    result.tunable_kernels += uses;
    if (winner != nullptr) {
      result.recorded_kernels += uses;
    } else {
      result.unrecorded_tasks.push_back(task.name());
      if (has_wrong_default(own)) result.wrong_tasks.push_back(task.name());
      if (loan) result.borrowing_kernels += uses;
    }
  }
  return result;
}

Replay replay(const Model& model, const Log& log) {
  Replay tuned = replay(model, model.layouts_in(log), log);
  const std::optional<ModelVerdict> verdict = model.verdict_in(log);
  if (verdict && verdict->is_default && verdict->contender == tuned.digest()) {
    tuned.order = replay(model, std::nullopt, {}).order;
    tuned.has_lost = true;
  }
  return tuned;
}

void require_records(const Replay& replay) {
  if (replay.unrecorded_tasks.empty()) return;
  throw UserError({.where = "--require-records",
                   .cause = fmt::format("there is no record for {} of {}, such as {}",
                                        replay.tunable_kernels - replay.recorded_kernels,
                                        count_of(replay.tunable_kernels, "tunable kernel"),
                                        quote(replay.unrecorded_tasks.front())),
                   .cure = "run 'burnish tune' with the same model, target and --threads, and give "
                           "its log as --tuning-records"});
}

}  // namespace burnish
