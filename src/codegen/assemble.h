// From a plan and a schedule for each of its kernels to a program and its weights.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/program.h"
#include "passes/plan.h"
#include "schedule/schedule.h"
#include "support/tensor.h"

namespace burnish {

// One piece of a program's weights. It is made on demand, so that only one need be in memory.
struct Weight {
  int64_t offset_bytes;
  // For as long as the plan's constants live, equal recipes make equal tensors.
  std::string recipe;
  std::function<Tensor()> make;
};

struct Assembly {
  Program program;
  std::vector<Weight> weights;  // In order of offset. The gaps between them hold zeros.
};

// Kernels that are alike, and alike scheduled, share one function.
Assembly assemble(const std::string& name, const Plan& plan, const std::vector<Schedule>& schedules,
                  const Target& target);

}  // namespace burnish
