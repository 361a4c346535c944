#include "tune/tuners/genetic.h"

#include <algorithm>

#include "tune/neighbours.h"

namespace burnish {
namespace {

constexpr int64_t fewest_parents = 6;
constexpr int64_t most_parents = 12;
constexpr int attempts_at_a_new_child = 24;

class GeneticSearch : public Tuner {
 public:
  explicit GeneticSearch(uint64_t seed) : random_(seed) {}

 private:
  bool follows_neighbours() const override { return true; }

  std::vector<int> propose(const Task& task, std::span<const Trial> trials,
                           std::vector<int> untried, int count) override {
    std::vector<Trial> parents(trials.begin(), trials.end());
    std::erase_if(parents, [](const Trial& trial) { return trial.failure.has_value(); });
    std::ranges::stable_sort(parents, is_better);
    parents.resize(std::min<int64_t>(std::ssize(parents), most_parents));

    std::vector<int> chosen;
    while (std::ssize(chosen) < count) {
      auto next = untried.end();
      if (std::ssize(parents) >= fewest_parents)
        for (int i = 0; i < attempts_at_a_new_child && next == untried.end(); ++i)
          next = std::ranges::find(untried, breed(task.space, parents));
      // Newcomers lean towards a good estimate.
      if (next == untried.end()) next = untried.begin() + early_place(std::ssize(untried), 4);
      chosen.push_back(*next);
      untried.erase(next);
    }
    return chosen;
  }

  // The winner of a tournament among places in a ranking.
  int64_t early_place(int64_t places, int entrants) {
    int64_t place = places;
    for (int i = 0; i < entrants; ++i) place = std::min(place, random_.below(places));
    return place;
  }

  int breed(Space space, std::span<const Trial> parents) {
    const auto parent = [&]() -> const Schedule& {
      return space[parents[early_place(std::ssize(parents), 2)].candidate].schedule;
    };
    Schedule child = parent();
    if (const Schedule& mate = parent(); mate.family == child.family)
      for (auto& [knob, value] : child.knobs)
        if (random_.below(2) == 0) value = mate.knobs.at(knob);
    const int candidate = closest(space, child).value();
    return random_.below(2) == 0 ? mutate(space, candidate, random_) : candidate;
  }

  Random random_;
};

}  // namespace

std::unique_ptr<Tuner> make_genetic_tuner(uint64_t seed) {
  return std::make_unique<GeneticSearch>(seed);
}

}  // namespace burnish
