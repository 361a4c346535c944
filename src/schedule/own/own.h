// The family of a kernel whose schedules its user wrote: see ir/own_schedule.h.
#pragma once

#include "schedule/family.h"

namespace burnish {

std::vector<Choice> list_own_schedules(const Kernel& kernel, const Target& target);
ScheduledLoops apply_own_schedule(const Kernel& kernel, const Knobs& knobs, const Target& target);

}  // namespace burnish
