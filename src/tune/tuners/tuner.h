// Tuners decide what to try next, and nothing else.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tune/history.h"

namespace burnish {

// One tuner serves all the tasks of a run.
class Tuner {
 public:
  virtual ~Tuner() = default;

  // Returns `count` of the `untried` candidates, of which there are at least so many. Any that are
  // neither untried nor in `trials` are about to be tried.
  virtual std::vector<int> propose(const Task& task, std::span<const Trial> trials,
                                   std::vector<int> untried, int count) = 0;

  // Offers all the trials so far of one `source`: the task itself, or one like it in another log.
  virtual void learn(const Task& /*task*/, const std::string& /*source*/,
                     std::span<const Trial> /*trials*/) {}

  // Whether a task should start from what its neighbours in the same run have found.
  virtual bool follows_neighbours() const { return false; }
};

// By the value of --tuner.
std::unique_ptr<Tuner> make_tuner(std::string_view name, const Target& target, uint64_t seed);

}  // namespace burnish
