#include "tune/tuners/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "support/console.h"
#include "support/random.h"
#include "support/text.h"
#include "tune/tuners/features.h"
#include "tune/tuners/genetic.h"
#include "tune/tuners/learned.h"

namespace burnish {
namespace {

// Ours, and then tvmc's.
constexpr auto xgb_names = std::to_array<std::string_view>(
    {"xgb", "xgb_knob", "xgb_itervar", "xgb_curve", "xgb_rank", "xgb_rank_knob", "xgb_rank_itervar",
     "xgb_rank_curve", "xgb_rank_binary", "xgb_rank_binary_knob", "xgb_rank_binary_itervar",
     "xgb_rank_binary_curve", "xgb-rank"});

class GridSearch : public Tuner {
  std::vector<int> propose(const Task& /*task*/, std::span<const Trial> /*trials*/,
                           std::vector<int> untried, int count) override {
    untried.resize(count);
    return untried;
  }
};

class RandomSearch : public Tuner {
 public:
  explicit RandomSearch(uint64_t seed) : random_(seed) {}

 private:
  std::vector<int> propose(const Task& /*task*/, std::span<const Trial> /*trials*/,
                           std::vector<int> untried, int count) override {
    random_.shuffle(untried);
    untried.resize(count);
    return untried;
  }

  Random random_;
};

}  // namespace

std::unique_ptr<Tuner> make_tuner(std::string_view name, const Target& target, uint64_t seed) {
  if (name == "gridsearch") return std::make_unique<GridSearch>();
  if (name == "random") return std::make_unique<RandomSearch>(seed);
  if (name == "ga") return make_genetic_tuner(seed);
  if (std::ranges::count(xgb_names, name) == 0)
    throw UserError({.where = "--tuner",
                     .cause = fmt::format("there is no tuner called {}", quote(name)),
                     .cure = "choose 'xgb', 'ga', 'random' or 'gridsearch'"});
  if (name != xgb_names[0])
    notice(
        fmt::format("taking {} as 'xgb', which has one loss and one set of features", quote(name)));
  const auto describe = [target](const Task& task, const Schedule& schedule) {
    try {
      return loop_features(task.planned.kernel, schedule, target);
    } catch (const std::exception&) {
      return std::vector<float>();  // Should it be tried, its build will say what is wrong.
    }
  };
  return make_learned_tuner(describe, seed);
}

}  // namespace burnish
