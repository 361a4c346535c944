// Finds the dilated convolutions that TensorFlow spells in three nodes.
#pragma once

#include "frontend/tensorflow/model.h"

namespace burnish::tensorflow {

// batch_to_space(conv(space_to_batch(x, block, pads)), block, crops)
//     -> conv(pad(x, pads - crops), dilated by block)
// It does not reach past `cuts`.
void restore_dilations(Model& model, const Endpoints& cuts);

}  // namespace burnish::tensorflow
