// A family schedules every kernel of one structure, whatever operators it came from.
#pragma once

#include <string_view>

#include "schedule/schedule.h"

namespace burnish {

using Knobs = std::map<std::string, int64_t>;

// Estimates only rank schedules and share out tuning time, so one clock serves for every CPU.
inline constexpr double cycles_per_second = 3e9;

struct Choice {
  Knobs knobs;
  double cycles;          // Estimated, on the busiest thread.
  double work_share = 1;  // Of the kernel's arithmetic as written, what it cannot avoid.
};

struct ScheduledLoops {
  Stmt body;
  std::vector<Packing> packings;
};

struct Family {
  std::string_view name;
  // Raise it when the same knobs come to mean other code, so that old records are not misapplied.
  int version;
  // Every valid setting of the knobs. None, if the kernel has another structure.
  std::vector<Choice> (*list)(const Kernel& kernel, const Target& target);
  ScheduledLoops (*apply)(const Kernel& kernel, const Knobs& knobs, const Target& target);
  bool is_for_several_stages = false;  // Otherwise it is for one.
  // Its cost in memory and accuracy is worth only a gain that was measured, so it is no default.
  bool needs_tuning = false;
  std::string_view feature;   // That a CPU needs for it, beyond those of the target.
  bool is_offloaded = false;  // Its loops are for the accelerator, and write the halos too.
};

// Null if there is none of this name.
const Family* find_family(std::string_view name);

// Its own, and those of its pieces: a knob "i.name" says that piece i has the family of that name.
std::vector<const Family*> families_of(const Schedule& schedule);

}  // namespace burnish
