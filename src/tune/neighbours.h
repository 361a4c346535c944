// Moving about in a space of schedules.
//
// A space lists only valid schedules, and one knob bounds another, so to turn a knob is to go to
// the nearest schedule that has the new value.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "schedule/schedule.h"
#include "support/random.h"

namespace burnish {

using Space = std::span<const Candidate>;

// Each knob that differs adds from 0.5 to 1. Other families are farther than any such sum.
double distance(const Schedule& a, const Schedule& b);

// The candidate of the same family that is most like `wanted`, which may be from another space.
std::optional<int> closest(Space space, const Schedule& wanted);

// Where turning one knob, to the next value up or down, leads.
std::vector<int> steps_from(Space space, int candidate);

// Where giving one knob a random value leads, or now and then a jump to another family.
int mutate(Space space, int candidate, Random& random);

}  // namespace burnish
