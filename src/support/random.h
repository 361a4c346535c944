// Seeded random numbers that are the same on every platform, which std's distributions are not.
#pragma once

#include <cstdint>
#include <iterator>
#include <utility>

#include "support/tensor.h"

namespace burnish {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // SplitMix64.
  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  int64_t below(int64_t count);                // In [0, count).
  int64_t between(int64_t low, int64_t high);  // In [low, high].
  double uniform();                            // In [0, 1).

  template <class Range>
  auto pick(const Range& choices) {
    return *std::next(std::begin(choices), below(std::ssize(choices)));
  }

  template <class Range>
  void shuffle(Range& items) {
    for (int64_t i = std::ssize(items); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  uint64_t state_;
};

// Sets every element to a draw from [low, high), rounded as store_element() rounds.
void fill_uniform(const Tensor& tensor, Random& random, double low, double high);

}  // namespace burnish
