// What the stages pass on lies whole in scratch memory.
#include "ir/strands.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/loops.h"

namespace burnish::gpu {

std::vector<Choice> list_stages(const Kernel& kernel, const Target& target) {
  double seconds = 0;
  for (const Stage& stage : kernel.stages)
    seconds += list_schedules({.inputs = kernel.inputs, .stages = {stage}}, target)
                   .front()
                   .estimate_seconds;
  return {{{}, seconds * cycles_per_second}};
}

ScheduledLoops apply_stages(const Kernel& kernel, const Knobs& /*knobs*/, const Target& target) {
  std::vector<Stmt> steps;
  std::vector<Packing> packings;
  for (const Stage& stage : kernel.stages) {
    const Kernel alone{.inputs = kernel.inputs, .stages = {stage}};
    const Schedule schedule = list_schedules(alone, target).front().schedule;
    const ScheduledLoops loops = find_family(schedule.family)->apply(alone, schedule.knobs, target);
    steps.push_back(loops.body);
    packings.insert(packings.end(), loops.packings.begin(), loops.packings.end());
  }
  return {with_buffers(private_buffers(kernel), Storage::scratch, make_block(steps)), packings};
}

}  // namespace burnish::gpu
