#include "tune/tuner.h"

#include <fmt/core.h>

#include "support/console.h"
#include "support/random.h"
#include "support/text.h"
#include "tune/guided.h"

namespace burnish {
namespace {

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

std::unique_ptr<Tuner> make_tuner(const std::optional<std::string>& name, uint64_t seed) {
  if (!name) return make_guided_tuner();
  if (*name == "gridsearch") return std::make_unique<GridSearch>();
  if (*name == "random") return std::make_unique<RandomSearch>(seed);
  if (*name != "ga" && *name != "xgb" && !name->starts_with("xgb_"))
    throw UserError({.where = "--tuner",
                     .cause = fmt::format("there is no tuner called {}", quote(*name)),
                     .cure = "choose 'random' or 'gridsearch', or leave it out for the default"});
  notice(fmt::format("this version has no {} tuner, so using the default", quote(*name)));
  return make_guided_tuner();
}

}  // namespace burnish
