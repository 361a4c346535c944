// A model as a sequence of kernels, with a place for everything that they read and write.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/kernel.h"
#include "ir/program.h"
#include "support/tensor.h"

namespace burnish {

struct PlannedKernel {
  std::string name;         // The model's node that it is built around. Any text.
  std::string description;  // Its operators and sizes: "conv+add+max 64x56x56 over 64x3x3".
  Kernel kernel;
  // For each of the kernel's inputs: a constant, or where it lies.
  std::vector<std::variant<Tensor, Address>> inputs;
  std::vector<Address> outputs;
};

// The fields mean what they do in a Program.
struct Plan {
  std::vector<Var> symbols;
  std::vector<Requirement> requirements;
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  Buffer arena;
  std::vector<std::pair<Var, Index>> offsets;
  std::vector<PlannedKernel> kernels;
};

std::string to_string(const Plan& plan);

}  // namespace burnish
