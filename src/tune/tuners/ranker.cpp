#include "tune/tuners/ranker.h"

#include <fmt/format.h>
#include <xgboost/c_api.h>

#include <algorithm>
#include <limits>

#include "support/error.h"

namespace burnish {
namespace {

constexpr float missing = std::numeric_limits<float>::quiet_NaN();

void check(int status) {
  if (status != 0) throw InternalError(fmt::format("XGBoost: {}", XGBGetLastError()));
}

// Everything runs on one thread, as idle OpenMP threads would spin while candidates are timed.
std::shared_ptr<void> to_matrix(std::span<const Example> examples, size_t width) {
  std::vector<float> cells(examples.size() * width, missing), scores;
  for (const Example& example : examples) {
    std::copy_n(example.features.begin(), std::min(width, example.features.size()),
                &cells[scores.size() * width]);
    scores.push_back(example.score);
  }
  DMatrixHandle handle = nullptr;
  check(XGDMatrixCreateFromMat_omp(cells.data(), examples.size(), width, missing, &handle, 1));
  std::shared_ptr<void> matrix(handle, XGDMatrixFree);
  check(XGDMatrixSetFloatInfo(handle, "base_margin", scores.data(), scores.size()));
  return matrix;
}

}  // namespace

Ranker::Ranker(std::span<const Examples> groups, const Training& training, uint64_t seed) {
  Examples all;
  std::vector<float> speeds;
  std::vector<unsigned> sizes;
  for (const Examples& group : groups) {
    if (group.size() < 2) continue;
    sizes.push_back(group.size());
    for (const Example& example : group) {
      all.push_back(example);
      speeds.push_back(example.speed);
      width_ = std::max(width_, example.features.size());
    }
  }
  if (width_ == 0) return;

  const std::shared_ptr<void> matrix = to_matrix(all, width_);
  DMatrixHandle data = matrix.get();
  check(XGDMatrixSetFloatInfo(data, "label", speeds.data(), speeds.size()));
  check(XGDMatrixSetUIntInfo(data, "group", sizes.data(), sizes.size()));
  BoosterHandle booster = nullptr;
  check(XGBoosterCreate(&data, 1, &booster));
  booster_ = {booster, XGBoosterFree};
  const auto set = [&](const char* name, const auto& value) {
    check(XGBoosterSetParam(booster, name, fmt::format("{}", value).c_str()));
  };
  set("objective", "rank:pairwise");
  set("num_pairsample", 4);
  set("tree_method", "exact");
  set("max_depth", training.depth);
  set("eta", training.rate);
  set("min_child_weight", 0.2);
  set("colsample_bytree", 0.5);
  set("seed", seed % INT32_MAX);
  set("nthread", 1);
  set("verbosity", 0);
  for (int tree = 0; tree < training.trees; ++tree)
    check(XGBoosterUpdateOneIter(booster, tree, data));
}

void Ranker::correct(std::span<Example> examples) const {
  if (!booster_ || examples.empty()) return;
  const std::shared_ptr<void> matrix = to_matrix(examples, width_);
  constexpr int raw_margins = 1;
  bst_ulong count = 0;
  const float* scores = nullptr;
  check(XGBoosterPredict(booster_.get(), matrix.get(), raw_margins, 0, 0, &count, &scores));
  ensure(count == examples.size(), "each example gets a score");
  for (size_t i = 0; i < count; ++i) examples[i].score = scores[i];
}

}  // namespace burnish
