// Choosing every kernel's layouts together.
#pragma once

#include "tune/campaign.h"

namespace burnish {

bool has_layouts_to_choose(const Model& model);

// Searches in the default layouts for a part of the budget, and then chooses. It does nothing if
// the model has no choice, or if the budget would leave too little for schedules.
void tune_graph(const Model& model, Campaign& campaign, const Budget& budget, Lab& lab);

// Surveys the layouts under the schedules that the log has, and gives the best choice a race. It
// leaves the campaign in the layouts that won, and logs them.
void pick_layouts(const Model& model, Campaign& campaign, const Budget& budget, Lab& lab);

}  // namespace burnish
