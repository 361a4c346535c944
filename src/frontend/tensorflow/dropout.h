// Finds dropout, which inference turns off by its rate.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// Replaces floor(keep_prob + uniform) and uniform >= rate with masks that keep every element, and
// that refuse any other rate. So the random numbers are never needed. It does not reach past
// `cuts`.
void remove_dropout(Model& model, const Endpoints& cuts);

}  // namespace burnish::tensorflow
