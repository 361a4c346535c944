// The best boxes of each image, over all its classes.
#pragma once

#include "frontend/spell/selection.h"

namespace burnish::spell {

// In the order of their scores, and zeros beyond the count.
struct Detections {
  Value boxes;    // [batch, total, 4]
  Value scores;   // [batch, total]
  Value classes;  // The same, and also floats.
  Value counts;   // [batch], of int32.
};

// Boxes are [batch, n, 1 or classes, 4], and scores [batch, n, classes]. Each class keeps its own
// boxes, and then the `total` best of all those are taken.
Detections detect(Value boxes, Value scores, const Suppression& per_class, const Index& total,
                  Known& known);

}  // namespace burnish::spell
