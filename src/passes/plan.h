// A model as kernels, a host program that calls them, and a place for all that they read and write.
#pragma once

#include <string>
#include <variant>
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
  int group = 0;               // The number, in its graph, of the fused nodes that it computes.
  bool is_conversion = false;  // It only rearranges an input of that group.
};

struct Plan {
  HostProgram host;
  std::vector<PlannedKernel> kernels;  // The host program's steps.
};

int64_t constant_bytes(const PlannedKernel& planned);
int64_t constant_bytes(const Plan& plan);

std::string to_string(const Plan& plan);

}  // namespace burnish
