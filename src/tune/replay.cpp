#include "tune/replay.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "support/console.h"
#include "support/text.h"

namespace burnish {

std::vector<Record> records_of(const Task& task, std::span<const Record> records) {
  std::vector<Record> found;
  for (const Record& record : records)
    if (record.key == task.key && task.find(record.schedule)) found.push_back(record);
  return found;
}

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

Target adopt_target(std::span<const Record> records, std::optional<int> threads) {
  if (records.empty()) return Target::parse("llvm", threads);
  const Record& first = records.front();
  if (std::ranges::count(records, first.hardware, &Record::hardware) < std::ssize(records)) {
    notice("the records are for several targets, so compiling for this machine; see --target");
    return Target::parse("llvm", threads);
  }
  try {
    Target target = Target::parse(first.target, threads);
    notice(fmt::format("adopting the records' target, '{}'", first.target));
    return target;
  } catch (const UserError& error) {
    throw error.within("--tuning-records");
  }
}

Replay replay(const Plan& plan, const Target& target, std::span<const Record> records) {
  const std::vector<Task> tasks = distinct_kernels(plan, target);
  report_unusable(records, tasks, target);

  Replay result{.schedules = std::vector<Schedule>(plan.kernels.size())};
  for (const Task& task : tasks) {
    const std::vector<Record> own = records_of(task, records);
    const Record* winner = find_winner(own);
    for (const int use : task.uses)
      result.schedules[use] = winner != nullptr ? winner->schedule : task.space.at(0).schedule;

    if (!task.is_tunable()) continue;
    const auto uses = static_cast<int>(task.uses.size());
    result.tunable_kernels += uses;
    if (winner != nullptr)
      result.recorded_kernels += uses;
    else
      result.unrecorded_tasks.push_back(task.name());
  }
  return result;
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
