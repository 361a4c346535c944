// What to try, who wins and whose turn it is, on made-up timings.
#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "support/errors.h"
#include "support/random.h"
#include "tune/budget.h"
#include "tune/examples.h"
#include "tune/neighbours.h"
#include "tune/race.h"
#include "tune/tuners/learned.h"

namespace burnish {
namespace {

using testing::ElementsAre;

// Its speed drifts by up to a half, each sample jitters by 3%, and one in ten is held up unseen.
struct NoisyMachine {
  protocol::Sample operator()(int entrant) {
    drift = std::clamp(drift + 0.02 * (random.uniform() - 0.5), 1.0, 1.5);
    return {true_ms[entrant] * drift * (1 + 0.03 * random.uniform()) * (random.below(10) ? 1 : 3)};
  }

  std::vector<double> true_ms;
  Random random;
  double drift = 1.25;
};

int count_wins(const std::vector<double>& true_ms, const Entrants& entrants, int entrant) {
  int wins = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const Verdict verdict = race(entrants, NoisyMachine{true_ms, Random(seed)}, no_deadline);
    EXPECT_LE(verdict.ms, verdict.fallback_ms.value());
    wins += verdict.winner == entrant ? 1 : 0;
  }
  return wins;
}

TEST(Race, NoiseDoesNotCrownASlowerRival) {
  EXPECT_EQ(count_wins({1, 1.03, 1.03, 1.1}, {0, {1, 2, 3}, 0}, 0), 200);
}

TEST(Race, ARealGainUsuallyWins) { EXPECT_GE(count_wins({1, 0.95, 1.03}, {0, {1, 2}, 0}, 1), 180); }

TEST(Race, TheDefaultTakesItsPlaceBack) { EXPECT_GE(count_wins({1, 1.03}, {1, {}, 0}, 0), 180); }

TEST(Race, RunsDisturbedLapsAgain) {
  const auto winner_after = [](int disturbed_samples) {
    const auto sample = [&](int entrant) -> protocol::Sample {
      if (disturbed_samples-- > 0) return {entrant == 0 ? 3.0 : 4.0, /*is_disturbed=*/true};
      return {entrant == 0 ? 1 : 0.9};
    };
    return race({0, {1}, 0}, sample, no_deadline).winner;
  };
  EXPECT_EQ(winner_after(8), 1);
  EXPECT_EQ(winner_after(1'000'000), 0);
}

TEST(Race, DropsClearLosersEarlyAndHeedsItsDeadline) {
  const std::vector<double> ms{1, 2, 0.9};
  std::vector<int> samples(3);
  const auto sample = [&](int entrant) {
    ++samples[entrant];
    return protocol::Sample{ms[entrant]};
  };
  const Verdict verdict = race({0, {1, 2}, 0}, sample, no_deadline);
  EXPECT_EQ(verdict.winner, 2);
  EXPECT_DOUBLE_EQ(verdict.ms, 0.9);
  EXPECT_THAT(samples, ElementsAre(15, 3, 15));
  race({0, {1, 2}, 0}, sample, Deadline::clock::now());
  EXPECT_THAT(samples, ElementsAre(18, 6, 18));
}

// Two families of five knobs. The estimate misjudges each family, and each value of each knob.
struct Landscape {
  explicit Landscape(uint64_t seed) {
    Random random(seed);
    std::vector<std::pair<Candidate, double>> points;
    for (const char* family : {"direct", "winograd"}) {
      const double family_error = 0.4 * random.uniform();
      std::vector<double> known(20);
      std::vector<double> unknown(20);
      for (double& effect : known) effect = 0.3 * random.uniform();
      for (double& effect : unknown) effect = 0.2 * random.uniform();
      for (int point = 0; point < 1024; ++point) {
        Schedule schedule{.family = family};
        double estimate = 0;
        double error = family_error;
        for (int knob = 0; knob < 5; ++knob) {
          const int value = point >> 2 * knob & 3;
          schedule.knobs[std::to_string(knob)] = value;
          estimate += known[4 * knob + value];
          error += unknown[4 * knob + value];
        }
        points.push_back({{schedule, std::exp(estimate)}, std::exp(estimate + error)});
      }
    }
    std::ranges::sort(points, {}, [](const auto& point) { return point.first.estimate_seconds; });
    for (const auto& [candidate, ms] : points) {
      task.space.push_back(candidate);
      true_ms.push_back(ms);
    }
  }

  std::vector<Trial> explore(Tuner& tuner, int rounds) const {
    std::vector<int> untried(task.space.size());
    std::iota(untried.begin(), untried.end(), 0);
    std::vector<Trial> trials;
    for (int round = 0; round < rounds; ++round) {
      for (const int candidate : tuner.propose(task, trials, untried, 8)) {
        EXPECT_EQ(std::erase(untried, candidate), 1);
        trials.push_back({candidate, round, true_ms[candidate]});
      }
      tuner.learn(task, task.key, trials);
    }
    EXPECT_EQ(trials.size(), 8 * rounds);
    return trials;
  }

  Task task;
  std::vector<double> true_ms;
};

// A landscape has no loops, so the trees see only its knobs and its estimates.
std::unique_ptr<Tuner> tuner_called(std::string_view name, uint64_t seed) {
  if (name != "xgb") return make_tuner(name, Target::host(), seed);
  return make_learned_tuner([](const Task&, const Schedule&) { return std::vector<float>(); },
                            seed);
}

double regret(const Landscape& landscape, Tuner& tuner, int rounds) {
  const std::vector<Trial> trials = landscape.explore(tuner, rounds);
  return std::ranges::min(trials, {}, &Trial::ms).ms / std::ranges::min(landscape.true_ms) - 1;
}

// How much slower than the best is what so many rounds find, on average.
double mean_regret(std::string_view name, int rounds) {
  double sum = 0;
  for (uint64_t seed = 0; seed < 20; ++seed)
    sum += regret(Landscape(seed), *tuner_called(name, seed), rounds);
  return sum / 20;
}

TEST(Tuner, XgbLearnsWhereTheEstimateIsWrong) {
  const double learned = mean_regret("xgb", 4);
  EXPECT_LT(learned, 0.75 * mean_regret("gridsearch", 4));
  EXPECT_LT(learned, mean_regret("random", 4) / 2);
}

TEST(Tuner, XgbCarriesWhatOneTaskTaughtItToTheNext) {
  double fresh = 0, taught = 0;
  for (uint64_t seed = 0; seed < 10; ++seed) {
    Landscape landscape(seed);
    fresh += regret(landscape, *tuner_called("xgb", seed), 1);
    const std::unique_ptr<Tuner> tuner = tuner_called("xgb", seed);
    landscape.explore(*tuner, 8);
    landscape.task.key = "next";
    taught += regret(landscape, *tuner, 1);
  }
  EXPECT_LT(taught, fresh / 2);
}

TEST(Tuner, XgbEndsWhereNoStepGains) {
  const Landscape landscape(3);
  const std::vector<Trial> trials = landscape.explore(*tuner_called("xgb", 0), 16);
  const int best = std::ranges::min(trials, is_better).candidate;
  const std::vector<int> steps = steps_from(landscape.task.space, best);
  EXPECT_GE(steps.size(), 5);
  for (const int step : steps) EXPECT_EQ(std::ranges::count(trials, step, &Trial::candidate), 1);
}

TEST(Tuner, GaBreedsBetterThanChance) {
  EXPECT_LT(mean_regret("ga", 8), mean_regret("random", 8) / 2);
}

TEST(Tuner, EachCanExhaustASpace) {
  Landscape landscape(0);
  landscape.task.space.resize(64);
  for (const char* name : {"xgb", "ga", "random", "gridsearch"})
    EXPECT_EQ(landscape.explore(*tuner_called(name, 0), 8).size(), 64) << name;
}

TEST(Tuner, GridSearchGoesByRankAndRandomBySeed) {
  const Landscape landscape(1);
  const auto order = [&](const char* name, uint64_t seed) {
    std::vector<int> candidates;
    for (const Trial& trial : landscape.explore(*tuner_called(name, seed), 1))
      candidates.push_back(trial.candidate);
    return candidates;
  };
  EXPECT_THAT(order("gridsearch", 1), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_EQ(order("random", 1), order("random", 1));
  EXPECT_NE(order("random", 1), order("random", 2));
  EXPECT_THAT([] { tuner_called("annealing", 0); },
              Refuses("--tuner", "'annealing'", "gridsearch"));
}

struct Simulation {
  // No trial gains anything.
  Simulation(const std::vector<double>& costs_ms, const Budget& budget, double setup_seconds = 0,
             double least_ms = 0) {
    std::vector<Standing> tasks;
    for (const double cost_ms : costs_ms)
      tasks.push_back({cost_ms, 0, 0, 1000, false, setup_seconds * cost_ms, 0.05, least_ms});
    while (const std::optional<Turn> turn = next_turn(tasks, budget, seconds, 8)) {
      Standing& task = tasks[turn->task];
      order.push_back(turn->task);
      seconds += std::exchange(task.setup_seconds, 0) + turn->trials * task.trial_seconds;
      task.trials += turn->trials;
      task.untried -= turn->trials;
      task.trials_since_gain = task.trials - 1;
    }
    for (const Standing& task : tasks) trials.push_back(task.trials);
  }

  std::vector<size_t> order;
  std::vector<int64_t> trials;
  double seconds = 0;
};

TEST(Budget, TrialsAreExactAndFollowCost) {
  const Simulation run({1, 6, 3}, {.trials = 403});
  EXPECT_THAT(std::span(run.order).first(3), ElementsAre(1, 2, 0));
  EXPECT_EQ(run.trials[0] + run.trials[1] + run.trials[2], 403);
  EXPECT_NEAR(run.trials[0], 40, 8);
  EXPECT_NEAR(run.trials[1], 242, 8);
}

TEST(Budget, ATaskNearItsRooflineGetsLittle) {
  const Simulation run({10, 19}, {.trials = 500}, 0, /*least_ms=*/9);
  EXPECT_NEAR(run.trials[0], 500.0 / 11, 8);
}

TEST(Budget, EveryTaskGetsItsDefaultBeforeAnyGetsMore) {
  EXPECT_THAT(Simulation({1, 100, 3}, {.trials = 3}).trials, ElementsAre(1, 1, 1));
  EXPECT_THAT(Simulation({1, 100, 3}, {.trials = 2}).trials, ElementsAre(0, 1, 1));
}

TEST(Budget, TimeIsUsedUpAndNotSpentOnAReferenceThatCannotRepay) {
  const Simulation run({1, 80, 3}, {.seconds = 10}, /*setup_seconds=*/0.1);
  EXPECT_NEAR(run.seconds, 10, 0.06);
  EXPECT_EQ(run.trials[1], 0);
}

TEST(Budget, TasksEndWhenTrialsNoLongerPay) {
  EXPECT_THAT(Simulation({1, 999}, {}).trials, ElementsAre(17, 97));
  EXPECT_THAT(Simulation({1, 999}, {.trials = 500, .early_stopping = 10}).trials,
              ElementsAre(11, 11));
  EXPECT_THAT(Simulation({1}, {.trials = 5000}).trials, ElementsAre(1000));
}

}  // namespace
}  // namespace burnish
