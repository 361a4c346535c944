// Tasks: the distinct kernels of a model, each with the schedules to choose among.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "passes/plan.h"
#include "schedule/schedule.h"
#include "target/target.h"

namespace burnish {

struct Task {
  std::string key;
  std::string base;              // Its key in the default layouts, if that is another.
  PlannedKernel planned;         // The first that has this key.
  std::vector<int> uses;         // All of them, as positions in Plan::kernels.
  std::vector<Candidate> space;  // The default first.
  int64_t flops;                 // Of one use. Merely to copy an element counts as one.
  int64_t bytes = 0;             // Of its inputs and outputs.
  // Its loops' extents, its first variable input's size, and the strides that tell layouts apart.
  std::vector<int64_t> sizes;

  const std::string& name() const { return planned.description; }
  bool is_tunable() const { return space.size() > 1; }

  // Where `schedule` is in the space, if it is.
  std::optional<int> find(const Schedule& schedule) const;
};

// Hashes structure, layouts, types, hardware and thread count; never names or weights' values.
std::string key_of(const Kernel& kernel, const Target& target);

// Every kernel of the plan is a use of one of these. They are in the order of their first uses.
std::vector<Task> distinct_kernels(const Plan& plan, const Target& target);

// The tunable ones, in the same order.
std::vector<Task> extract_tasks(const Plan& plan, const Target& target);

// Those that the value of --tasks names, such as "0,2-4". They count from 0.
std::vector<Task> select_tasks(std::vector<Task> tasks, std::string_view selection);

}  // namespace burnish
