// Races of the whole model. Kernels that are timed alone miss what each leaves in the caches for
// the next, so these have the last word.
#pragma once

#include "tune/lab.h"
#include "tune/model.h"

namespace burnish {

// Not one with control flow, whose path would depend on made-up data, nor a very large one.
bool can_race(const Model& model);

// Roughly what one of the races below takes, building included.
double race_seconds(const Model& model, double model_ms);

// Whether the model is clearly faster in `layouts` than in the default ones, with the same outputs.
// Empty if the race could not be run.
std::optional<bool> race_layouts(const Model& model, const Layouts& layouts, Lab& lab);

// Logs that the graph tuner has chosen.
void settle_layouts(const Model& model, const Layouts& layouts,
                    std::map<std::string, std::string> proposals, Lab& lab);

// Races what `compile` would make of the journal against the untuned model, and logs the verdict,
// unless the two are the same or have raced already.
void confirm(const Model& model, Lab& lab);

}  // namespace burnish
