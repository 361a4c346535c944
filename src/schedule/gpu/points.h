// A launch in which each thread makes a few points of a stage by itself.
#pragma once

#include "schedule/gpu/cost.h"
#include "schedule/gpu/loops.h"

namespace burnish::gpu {

// For a stage with no reduction, which needs no search.
Stmt launch_points(const Stage& stage, const Gpu& gpu);
double estimate_points(const Stage& stage, const Gpu& gpu);

}  // namespace burnish::gpu
