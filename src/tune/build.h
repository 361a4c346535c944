// From schedules to jobs that a device can run, by the same way as a model is compiled.
#pragma once

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "device/device.h"
#include "passes/plan.h"
#include "schedule/schedule.h"

namespace burnish {

// A plan, with a schedule for each of its kernels.
struct Order {
  Plan plan;
  std::vector<Schedule> schedules;
};

// The kernel alone, with its own constants.
Order order_of(const PlannedKernel& planned, const Schedule& schedule);

using Built = std::variant<Job, Failure>;

// Throws the failure, if that is what it is.
const Job& job_of(const Built& built);

// Gives one for each order. Inputs of one position, type and size hold the same values. The plans'
// constants must outlive the builder.
using Builder = std::function<std::vector<Built>(std::span<const Order>)>;

// It builds on `parallel` threads, all of which have ended when it returns.
Builder make_builder(const Target& target, int parallel, uint64_t seed);

}  // namespace burnish
