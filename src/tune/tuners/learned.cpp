// A task gets a few dozen trials, out of a space of thousands, so the trees do not start from
// nothing. A candidate's score is the sum of three opinions, each trained on what the ones before
// get wrong:
//
//   the analytic estimate
//   shared trees            trained on every task's trials, whenever those have grown by a quarter
//   the task's own trees    trained on its trials, every round
//
// Features come from lowering a schedule, which is too slow for a whole space. So a round scores a
// population, which it evolves from the fastest trials and the best estimates. When rounds stop
// gaining, the tuner descends instead: it tries the steps from the fastest trial, until none is
// left.
#include "tune/tuners/learned.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "support/parallel.h"
#include "tune/neighbours.h"
#include "tune/tuners/ranker.h"

namespace burnish {
namespace {

// A score is the log of the odds of being faster. An estimate that is 10% better is worth about 1.
constexpr double trust_in_estimate = 10;

constexpr Training shared_training{.trees = 40, .depth = 5, .rate = 0.4};
constexpr Training own_training{.trees = 20, .depth = 3, .rate = 0.3};
constexpr size_t most_examples_of_a_source = 96;

constexpr int generations = 3;
constexpr int births_in_a_generation = 16;
constexpr size_t most_ancestors = 4;

// What a candidate loses for being just like one that is chosen, and how quickly that fades.
constexpr double crowding = 1.5;
constexpr double crowding_distance = 0.7;

constexpr int64_t trials_before_descent = 16;

constexpr size_t knob_columns = 16;

using Scores = std::map<int, float>;

// The fastest, which matter most, and an even spread of the rest.
std::vector<Trial> thin_out(std::span<const Trial> all) {
  std::vector<Trial> trials(all.begin(), all.end());
  std::ranges::stable_sort(trials, is_better);
  if (trials.size() <= most_examples_of_a_source) return trials;
  constexpr size_t half = most_examples_of_a_source / 2;
  for (size_t i = 0; i < half; ++i)
    trials[half + i] = trials[half + i * (all.size() - half) / half];
  trials.resize(2 * half);
  return trials;
}

class LearnedSearch : public Tuner {
 public:
  LearnedSearch(Describer describe, uint64_t seed)
      : describe_(std::move(describe)), random_(seed) {}

 private:
  bool follows_neighbours() const override { return true; }

  void learn(const Task& task, const std::string& source, std::span<const Trial> trials) override {
    Examples& group = groups_[source];
    const size_t before = group.size();
    group = examples_of(task, thin_out(trials));
    fresh_examples_ += std::max(group.size(), before + 1) - before;
  }

  std::vector<int> propose(const Task& task, std::span<const Trial> trials,
                           std::vector<int> untried, int count) override {
    if (count == std::ssize(untried)) return untried;
    refresh_shared_trees();
    const std::vector<Trial> ranked = thin_out(trials);
    Examples own = examples_of(task, ranked);
    shared_.correct(own);
    own_ = Ranker({&own, 1}, own_training, random_.bits());

    std::vector<int> chosen;
    const auto best = std::ranges::min_element(trials, is_better);
    if (trials.end() - best > trials_before_descent) {
      Scores steps;
      score(task, steps_from(task.space, best->candidate), untried, steps);
      pick(task, std::move(steps), count, chosen);
      for (const int candidate : chosen) std::erase(untried, candidate);
    }
    if (const int rest = count - static_cast<int>(chosen.size()); rest > 0)
      pick(task, evolve(task, ranked, untried, rest), count, chosen);
    return chosen;
  }

  void refresh_shared_trees() {
    if (4 * fresh_examples_ <= trained_examples_) return;
    trained_examples_ += std::exchange(fresh_examples_, 0);
    std::vector<Examples> groups;
    for (const auto& [source, group] : groups_) groups.push_back(group);
    shared_ = Ranker(groups, shared_training, random_.bits());
  }

  Scores evolve(const Task& task, std::span<const Trial> ranked, const std::vector<int>& untried,
                int count) {
    std::vector<int> founders(untried.begin(), untried.begin() + count);
    for (const auto& [candidate, features] : described_[task.key]) founders.push_back(candidate);
    for (int i = 0; i < count; ++i)
      founders.push_back(untried[random_.below(random_.below(std::ssize(untried)) + 1)]);
    Scores population;
    score(task, founders, untried, population);

    for (int generation = 0; generation < generations; ++generation) {
      std::vector<int> parents, children;
      pick(task, population, most_ancestors, parents);
      for (const Trial& trial : ranked.first(std::min(ranked.size(), most_ancestors)))
        parents.push_back(trial.candidate);
      for (int i = 0; i < births_in_a_generation; ++i)
        children.push_back(mutate(task.space, random_.pick(parents), random_));
      score(task, children, untried, population);
    }
    return population;
  }

  // Adds the best of `scores` to `chosen` until there are `count`, preferring unlike ones.
  static void pick(const Task& task, Scores scores, size_t count, std::vector<int>& chosen) {
    while (chosen.size() < count && !scores.empty()) {
      const int best = std::ranges::max_element(scores, {}, &Scores::value_type::second)->first;
      chosen.push_back(best);
      scores.erase(best);
      for (auto& [candidate, score] : scores) {
        const double apart = distance(task.space[candidate].schedule, task.space[best].schedule);
        score -= static_cast<float>(crowding * std::exp(-apart / crowding_distance));
      }
    }
  }

  // Adds those of `candidates` that are untried.
  void score(const Task& task, std::vector<int> candidates, const std::vector<int>& untried,
             Scores& scores) {
    std::erase_if(candidates, [&](int candidate) {
      return !std::ranges::binary_search(untried, candidate) ||
             !scores.emplace(candidate, 0).second;
    });
    Examples examples = examples_of(task, candidates);
    shared_.correct(examples);
    own_.correct(examples);
    for (size_t i = 0; i < candidates.size(); ++i) scores[candidates[i]] = examples[i].score;
  }

  Examples examples_of(const Task& task, std::span<const Trial> trials) {
    std::vector<int> candidates;
    for (const Trial& trial : trials) candidates.push_back(trial.candidate);
    Examples examples = examples_of(task, candidates);
    for (size_t i = 0; i < trials.size(); ++i)
      examples[i].speed = trials[i].failure ? 0 : static_cast<float>(trials[0].ms / trials[i].ms);
    return examples;
  }

  Examples examples_of(const Task& task, const std::vector<int>& candidates) {
    std::map<int, std::vector<float>>& described = described_[task.key];
    std::vector<int> fresh;
    for (const int candidate : candidates)
      if (described.try_emplace(candidate).second) fresh.push_back(candidate);
    for_each_in_parallel(std::ssize(fresh), [&](int64_t i) {
      described.at(fresh[i]) = describe_(task, task.space[fresh[i]].schedule);
    });

    Examples examples;
    for (const int candidate : candidates) {
      const auto log_estimate = [&](int i) {
        return std::log(std::max(task.space[i].estimate_seconds, 1e-12));
      };
      const double slower = log_estimate(candidate) - log_estimate(0);
      std::vector<float> features = knob_features(task.space[candidate].schedule);
      features.push_back(static_cast<float>(slower));
      features.insert(features.end(), described[candidate].begin(), described[candidate].end());
      examples.push_back({std::move(features), static_cast<float>(-trust_in_estimate * slower)});
    }
    return examples;
  }

  // Knobs of one name share a column, whatever their families.
  std::vector<float> knob_features(const Schedule& schedule) {
    std::vector<float> features(knob_columns, std::numeric_limits<float>::quiet_NaN());
    for (const auto& [name, value] : schedule.knobs) {
      const size_t column = columns_.try_emplace(name, columns_.size()).first->second;
      features[column % knob_columns] = static_cast<float>(value);
    }
    return features;
  }

  Describer describe_;
  Random random_;
  std::map<std::string, size_t> columns_;
  std::map<std::string, std::map<int, std::vector<float>>> described_;  // By task and candidate.
  std::map<std::string, Examples> groups_;                              // By source.
  size_t trained_examples_ = 0;
  size_t fresh_examples_ = 0;
  Ranker shared_;
  Ranker own_;  // Of the task in hand.
};

}  // namespace

std::unique_ptr<Tuner> make_learned_tuner(Describer describe, uint64_t seed) {
  return std::make_unique<LearnedSearch>(std::move(describe), seed);
}

}  // namespace burnish
