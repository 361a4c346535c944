// The `xgb` tuner: the analytic estimate, corrected by boosted trees.
#pragma once

#include <functional>

#include "tune/tuners/tuner.h"

namespace burnish {

// Gives the features of a candidate's loops. Several threads call it at once.
using Describer = std::function<std::vector<float>(const Task&, const Schedule&)>;

std::unique_ptr<Tuner> make_learned_tuner(Describer describe, uint64_t seed);

}  // namespace burnish
