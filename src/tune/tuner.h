// Tuners decide what to try next, and nothing else.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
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
};

// By the value of --tuner.
std::unique_ptr<Tuner> make_tuner(const std::optional<std::string>& name, uint64_t seed);

}  // namespace burnish
