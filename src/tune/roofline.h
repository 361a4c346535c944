// How fast a kernel could be at best.
#pragma once

#include <optional>

#include "tune/lab.h"
#include "tune/task.h"

namespace burnish {

// Times bare multiply-adds, and bare reading from memory, on the lab's device. Empty if that fails,
// and for a GPU. VTA's follows from its configuration.
std::optional<Roofline> measure_roofline(const Lab& lab);

// The longer of the arithmetic that no schedule avoids and of fetching the weights, if the model's
// are too many to stay in the caches.
double least_ms(const Task& task, const Lab& lab);

}  // namespace burnish
