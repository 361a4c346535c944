#include "tune/seeds.h"

#include <algorithm>
#include <tuple>

namespace burnish {

std::vector<int> find_seeds(const Task& task, std::span<const Record> earlier) {
  constexpr size_t most_seeds = 3;
  std::vector<const Record*> related;
  for (const Record& record : earlier)
    if (!record.failure && (record.key == task.key || record.task == task.name()))
      related.push_back(&record);
  std::ranges::stable_sort(related, {}, [&](const Record* record) {
    const int64_t verdict_round = record->is_verdict ? record->round : -1;
    return std::tuple(record->key != task.key, -verdict_round, record->ms);
  });

  std::vector<int> seeds;
  for (const Record* record : related) {
    const auto found = std::ranges::find_if(task.space, [&](const Candidate& candidate) {
      return candidate.schedule.family == record->schedule.family &&
             candidate.schedule.knobs == record->schedule.knobs;
    });
    const auto seed = static_cast<int>(found - task.space.begin());
    if (found != task.space.end() && std::ranges::count(seeds, seed) == 0) seeds.push_back(seed);
    if (seeds.size() == most_seeds) break;
  }
  return seeds;
}

}  // namespace burnish
