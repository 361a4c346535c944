// Schedules as data, and the space of those that suit one kernel.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ir/kernel.h"
#include "ir/stmt.h"
#include "target/target.h"

namespace burnish {

// All the decisions about one kernel. Default, tuned and replayed schedules are all this.
struct Schedule {
  std::string family;
  int version = 1;  // Of the family. It changes when a knob changes its meaning.
  std::map<std::string, int64_t> knobs;

  bool operator==(const Schedule&) const = default;
};

std::string to_string(const Schedule& schedule);

// How to make a constant that a scheduled kernel wants, from the constants that the kernel was
// given.
struct Packing {
  Buffer packed;
  std::vector<Stage>
      stages;  // Those before the last write temporary buffers. They may read other packings.
};

// The function's buffers are the kernel's own inputs and outputs, or packed constants.
struct ScheduledKernel {
  Function function;
  std::vector<Packing> packings;
};

struct Candidate {
  Schedule schedule;
  double estimate_seconds;
  double work_share = 1;  // Below 1 for an algorithm that needs less arithmetic.
};

// Every valid schedule of every family that suits the kernel: the untuned default, and then the
// others by their estimates.
std::vector<Candidate> list_schedules(const Kernel& kernel, const Target& target);

// `schedule` is one that list_schedules gives, or the reference.
ScheduledKernel apply_schedule(const Kernel& kernel, const Schedule& schedule,
                               const Target& target);

// Scalar loops in the order in which the kernel was written, with no transformation at all.
Schedule reference_schedule();

}  // namespace burnish
