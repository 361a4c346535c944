#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/kernel.h"
#include "passes/fuse.h"

namespace burnish {

// A place in the memory of a value that owns some, or in a constant.
struct ValuePlace {
  ValueId owner;
  Index offset_bytes;
  ValueId value = owner;  // That lies there.
};

// Copies one of a kernel's inputs into the layout in which the kernel reads it.
struct Conversion {
  size_t input;
  std::string description;
  Kernel kernel;
};

struct FusedKernel {
  std::string name;
  std::string description;
  Kernel kernel;
  std::vector<ValuePlace> inputs;
  std::vector<ValuePlace> outputs;
  std::optional<Conversion> conversion;
  int group = 0;
  const Node* control = nullptr;  // If set, this is no kernel, and the rest is empty.
};

// Writes each group as one kernel, by composing the tensor expressions of its nodes.
std::vector<FusedKernel> make_kernels(const PlacedGraph& placed, const std::vector<Group>& groups);

}  // namespace burnish
