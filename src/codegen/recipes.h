// The constants of one call of a kernel, as given and as packed, each made only when it is wanted.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "passes/plan.h"
#include "schedule/schedule.h"

namespace burnish {

struct Recipe {
  std::string text;  // The same for all that are made alike, from the same tensors.
  std::function<Tensor()> make;
};

class Recipes {
 public:
  // The packings are in terms of `kernel`, whose inputs match those of `planned` by position.
  Recipes(const Kernel& kernel, const std::vector<Packing>& packings, const PlannedKernel& planned);

  const Recipe& of(const Buffer& buffer);

 private:
  const std::vector<Packing>& packings_;
  std::map<Buffer, Recipe> known_;
};

}  // namespace burnish
