// The graph tuner's measurements and its choice of layouts.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "tune/graph/pbqp.h"
#include "tune/lab.h"
#include "tune/model.h"

namespace burnish {

// What one group of fused nodes takes, in milliseconds, by the numbers of Channels.
struct GroupTimes {
  Pbqp::Matrix kernel;      // By how it reads its source, then by how its result lies.
  Pbqp::Matrix conversion;  // By how its source lies, then by how it reads it.
};

using Survey = std::map<int, GroupTimes>;  // By group.

// Times every kernel in every layout, with the schedule closest to its winner's, and every
// conversion. What the journal has is not timed again. `progress` gets the heats done, and all.
Survey survey_layouts(const Model& model, Lab& lab,
                      const std::function<void(size_t, size_t)>& progress);

// The least time in all, conversions included.
Layouts choose_together(const Sites& sites, const Survey& survey);

// What each kernel likes best, whatever that costs the others. A site that several write goes by
// the first.
Layouts choose_each_alone(const Sites& sites, const Survey& survey);

double predict_ms(const Sites& sites, const Survey& survey, const Layouts& layouts);

}  // namespace burnish
