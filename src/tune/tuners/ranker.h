// Boosted trees that put schedules in order of speed. The only place that knows XGBoost.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace burnish {

struct Example {
  std::vector<float> features;  // Rows may differ in length. What one lacks is missing, as NaN is.
  float score = 0;              // What is believed before the trees speak. Higher is faster.
  float speed = 0;              // For training. It is compared only within its group.
};

using Examples = std::vector<Example>;

struct Training {
  int trees;
  int depth;
  double rate;
};

class Ranker {
 public:
  // Knows nothing, and so changes no score.
  Ranker() = default;
  Ranker(std::span<const Examples> groups, const Training& training, uint64_t seed);

  // Adds the trees' opinion to each score.
  void correct(std::span<Example> examples) const;

 private:
  std::shared_ptr<void> booster_;
  size_t width_ = 0;
};

}  // namespace burnish
