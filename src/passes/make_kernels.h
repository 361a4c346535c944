#pragma once

#include <string>
#include <vector>

#include "ir/kernel.h"
#include "passes/fuse.h"

namespace burnish {

// A place in the memory of a value that owns some, or in a constant.
struct ValuePlace {
  ValueId owner;
  Index offset_bytes;
};

struct FusedKernel {
  std::string name;
  std::string description;
  Kernel kernel;
  std::vector<ValuePlace> inputs;
  std::vector<ValuePlace> outputs;
  const Node* control = nullptr;  // If set, this is no kernel, and the rest is empty.
};

// Writes each group as one kernel, by composing the tensor expressions of its nodes.
std::vector<FusedKernel> make_kernels(const PlacedGraph& placed, const std::vector<Group>& groups);

}  // namespace burnish
