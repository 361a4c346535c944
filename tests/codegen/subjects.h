// What the tests of random schedules share: graphs of random sizes, and the choice of schedules.
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "passes/plan.h"
#include "schedule/schedule.h"
#include "support/random.h"

namespace burnish {

// Builds one graph several times: with its inputs as inputs, and as constants for the interpreter.
class Builder {
 public:
  Builder(uint64_t seed, int64_t lanes, bool interprets, std::optional<int64_t> size)
      : choices_(seed), lanes_(lanes), interprets_(interprets), size_(size) {}

  int64_t pick(std::initializer_list<int64_t> options) {
    return options.begin()[choices_() % options.size()];
  }
  int64_t channels() {
    return pick({1, 3, lanes_ - 1, lanes_, lanes_ + 1, 2 * lanes_, 3 * lanes_ + 2, 5 * lanes_, 67});
  }
  int64_t lanes() const { return lanes_; }

  // A prime, or 1; or else the symbol, at least `least`.
  Index length(int64_t least = 1) {
    const int64_t fixed = std::max(least, pick({1, 2, 5, 7, 11, 13, 17}));
    if (!size_ || has_symbol_) return fixed;
    has_symbol_ = true;
    return interprets_ ? Index(*size_) : Index(graph.add_symbol("n", 13));
  }

  Value input(const Shape& shape) {
    std::vector<int64_t> sizes;
    for (const Index& dim : shape) sizes.push_back(dim.is_constant() ? dim.constant() : *size_);
    inputs.push_back(values(sizes));
    return interprets_ ? graph.add_constant(inputs.back())
                       : graph.add_input("x", {DType::f32, shape});
  }

  Value constant(std::vector<int64_t> sizes) {
    return graph.add_constant(values(std::move(sizes)));
  }

  // Computed by a convolution, and so blocked.
  Value image(int64_t count, int64_t least = 1) {
    const Value x = input({pick({1, 1, 2}), 2, length(least), length(least)});
    return ops::conv(x, constant({count, 2, 1, 1}), {{1, 1}, {1, 1}});
  }

  Value conv(int64_t in, int64_t out, int64_t groups, const std::vector<int64_t>& taps,
             const ops::Window& window) {
    const Value x = image(in * groups);
    const Indices padding{0, 0, (taps[0] * window.dilations[0]) / 2,
                          (taps[1] * window.dilations[1]) / 2};
    Value y = ops::conv(ops::pad(x, padding, padding),
                        constant({out * groups, in, taps[0], taps[1]}), window, groups);
    y = ops::add(y, constant({1, out * groups, 1, 1}));
    if (pick({0, 1}) == 0) y = ops::mul(y, ops::elementwise(Fn::sigmoid, {y}));
    // A reader with a window, so that the result is blocked and has a halo.
    const Indices border{0, 0, 1, 1};
    return pick({0, 1, 1}) == 0
               ? y
               : ops::pool(ops::pad(y, border, border), Reducer::sum, {2, 2}, {{1, 1}, {1, 1}});
  }

  ops::Window window() {
    return {{pick({1, 1, 2}), pick({1, 2, 3})}, {pick({1, 1, 2}), pick({1, 1, 2})}};
  }

  Graph graph;
  std::vector<Tensor> inputs;

 private:
  Tensor values(std::vector<int64_t> sizes) {
    Tensor tensor(DType::f32, std::move(sizes));
    Random random(choices_());
    fill_uniform(tensor, random, -1, 1);
    return tensor;
  }

  std::mt19937_64 choices_;
  int64_t lanes_;
  bool interprets_;
  std::optional<int64_t> size_;
  bool has_symbol_ = false;
};

inline Value softmax(Value x) {
  const std::vector last{x.rank() - 1};
  const Value powers = ops::elementwise(Fn::exp, {ops::sub(x, ops::reduce(x, Reducer::max, last))});
  return ops::div(powers, ops::reduce(powers, Reducer::sum, last));
}

struct Subject {
  const char* name;
  const char* family;  // That it must reach.
  Value (*make)(Builder&);
};

inline testing::AssertionResult all_close(std::span<const float> actual,
                                          std::span<const float> expected) {
  float largest = 0;
  for (const float x : expected) largest = std::max(largest, std::abs(x));
  for (size_t i = 0; i < expected.size(); ++i)
    if (!(std::abs(actual[i] - expected[i]) <= 2e-5F * largest + 1e-6F))
      return testing::AssertionFailure()
             << "element " << i << " is " << actual[i] << ", not " << expected[i];
  return testing::AssertionSuccess();
}

// For each kernel a family, the subject's own if it can, and then one of its schedules.
inline std::vector<Schedule> sample(const Plan& plan, const Target& target,
                                    const std::string& wanted, std::mt19937_64& random) {
  std::vector<Schedule> schedules;
  for (const PlannedKernel& planned : plan.kernels) {
    std::vector<Candidate> space = list_schedules(planned.kernel, target);
    const auto is_wanted = [&](const Candidate& candidate) {
      return candidate.schedule.family == wanted;
    };
    if (std::ranges::any_of(space, is_wanted)) std::erase_if(space, std::not_fn(is_wanted));
    schedules.push_back(space[random() % space.size()].schedule);
  }
  return schedules;
}

}  // namespace burnish
