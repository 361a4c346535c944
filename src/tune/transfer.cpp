#include "tune/transfer.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "tune/neighbours.h"

namespace burnish {
namespace {

constexpr size_t most_seeds = 3;
constexpr size_t most_trials_in_a_lesson = 32;

// As when an image's height and width, and so its size, grow by three quarters.
constexpr double farthest_lender = 2.3;
constexpr double least_gain_of_a_lender = 1.03;

std::string_view first_operator(std::string_view description) {
  return description.substr(0, description.find_first_of("+ "));
}

bool is_rearranged(const Task& task, const Record& record) {
  return !task.base.empty() && record.key == task.base;
}

// Below zero for the task itself, and for what it was before the graph tuner changed its layouts.
std::optional<double> distance(const Task& task, const Record& record) {
  if (record.key == task.key) return -2;
  if (is_rearranged(task, record)) return -1;
  if (record.sizes.empty() || record.sizes.size() != task.sizes.size() ||
      first_operator(record.task) != first_operator(task.name()))
    return std::nullopt;
  const auto log_of = [](int64_t size) {
    return std::log(std::max(static_cast<double>(size), 1.0));
  };
  double sum = 0;
  for (size_t i = 0; i < task.sizes.size(); ++i)
    sum += std::abs(log_of(task.sizes[i]) - log_of(record.sizes[i]));
  return sum;
}

struct Relative {
  double distance;
  const Record* record;
};

// The nearest first. Within a key: the last verdict, the earlier ones, and trials by their speed.
std::vector<Relative> find_relatives(const Task& task, std::span<const Record> records) {
  std::set<std::string> families;
  for (const Candidate& candidate : task.space) families.insert(candidate.schedule.family);
  std::vector<Relative> relatives;
  for (const Record& record : records)
    if (const std::optional<double> apart = distance(task, record);
        apart && !record.failure && families.contains(record.schedule.family))
      relatives.push_back({*apart, &record});
  std::ranges::sort(relatives, {}, [](const Relative& relative) {
    const Record& record = *relative.record;
    return std::tuple(relative.distance, std::string_view(record.key),
                      record.is_verdict ? -record.round : 1, record.ms);
  });
  return relatives;
}

}  // namespace

std::vector<int> find_seeds(const Task& task, std::span<const Record> records) {
  std::vector<int> seeds;
  std::set<std::string> lenders;
  for (const auto& [apart, record] : find_relatives(task, records)) {
    // Another shape gives only its best, and only if that says more than the estimate did.
    if (apart > 0 && (!lenders.insert(record->key).second || record->is_default)) continue;
    const std::optional<int> seed = closest(task.space, record->schedule);
    if (seed && std::ranges::count(seeds, *seed) == 0) seeds.push_back(*seed);
    if (seeds.size() == most_seeds) break;
  }
  return seeds;
}

std::optional<Lesson> find_lesson(const Task& task, std::span<const Record> records) {
  std::vector<Relative> relatives = find_relatives(task, records);
  std::erase_if(relatives, [](const Relative& relative) { return relative.record->is_verdict; });
  if (relatives.empty()) return std::nullopt;
  const std::string& key = relatives.front().record->key;
  std::erase_if(relatives, [&](const Relative& relative) { return relative.record->key != key; });

  Lesson lesson{"earlier " + key};
  const size_t count = std::min(relatives.size(), most_trials_in_a_lesson);
  for (size_t i = 0; i < count; ++i) {
    const Record& record = *relatives[i * relatives.size() / count].record;
    const std::optional<int> candidate = closest(task.space, record.schedule);
    if (candidate && std::ranges::count(lesson.trials, *candidate, &Trial::candidate) == 0)
      lesson.trials.push_back({*candidate, record.round, record.ms});
  }
  return lesson;
}

std::optional<int> borrow(const Task& task, std::span<const Record> winners) {
  const std::vector<Relative> relatives = find_relatives(task, winners);
  if (relatives.empty() || relatives.front().distance > farthest_lender) return std::nullopt;
  const Record& lender = *relatives.front().record;
  if (lender.key == task.key) return std::nullopt;  // Its own, from a family that has changed.
  const bool has_gained = lender.default_ms.value_or(0) >= least_gain_of_a_lender * lender.ms;
  if (!has_gained && !is_rearranged(task, lender)) return std::nullopt;
  const std::optional<int> candidate = closest(task.space, lender.schedule);
  if (!candidate || task.space[*candidate].schedule.version != lender.schedule.version)
    return std::nullopt;
  return candidate;
}

}  // namespace burnish
