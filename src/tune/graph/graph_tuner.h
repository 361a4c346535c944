// Choosing every kernel's layouts together.
#pragma once

#include "tune/campaign.h"

namespace burnish {

// Searches in the default layouts for a part of the budget, surveys the others, and gives the best
// choice a race. It leaves the campaign in the layouts that won, and logs them. It does nothing if
// the model has no choice, or if the budget would leave too little for schedules.
void tune_graph(const Model& model, Campaign& campaign, const Budget& budget, Lab& lab);

}  // namespace burnish
