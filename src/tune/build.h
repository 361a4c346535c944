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

// Gives one for each order. Inputs of one position, type and size hold the same values. Constants
// are known by their addresses, so none may be made once another has been freed. Calls from
// several threads take turns, unless LLVM runs elsewhere.
using Builder = std::function<std::vector<Built>(std::span<const Order>)>;

// What emit_apart() gives, from some other machine. Several threads may call it at once.
using RemoteEmitter =
    std::function<std::string(const Target&, std::string_view bitcode, double timeout_seconds)>;

struct BuildOptions {
  Target target;
  std::vector<std::string> emitter;  // Its command, as emit_apart() takes it.
  int parallel = 1;                  // Threads, all of which have ended when a builder returns.
  uint64_t seed = 0;
  double timeout_seconds = 30;   // For LLVM, on each kernel.
  RemoteEmitter remote_emitter;  // In place of `emitter`.
};

Builder make_builder(BuildOptions options);

}  // namespace burnish
