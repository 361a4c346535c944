// A kernel of several stages that works on each row of a tensor alone: a norm, a softmax.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/kernel.h"

namespace burnish {

struct Rows {
  // For each stage, the axes that say which row it is at. Those of one position have one extent.
  std::vector<std::vector<Var>> axes;
  // One row of each private buffer: it has size 1 along those axes.
  std::map<Buffer, Buffer> parts;
  int64_t bytes = 0;  // Of the parts.
};

// Every reduction must give one result for the row, from neighbours in memory.
std::optional<Rows> find_rows(const Kernel& kernel);

}  // namespace burnish
