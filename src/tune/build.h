// From schedules to jobs that a device can run, by the same way as a model is compiled.
#pragma once

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "device/device.h"
#include "tune/task.h"

namespace burnish {

using Built = std::variant<Job, Failure>;

// Gives one for each schedule. The jobs of one task all have the same inputs.
using Builder = std::function<std::vector<Built>(const Task&, std::span<const Schedule>)>;

// It builds on `parallel` threads, all of which have ended when it returns.
Builder make_builder(const Target& target, int parallel, uint64_t seed);

}  // namespace burnish
