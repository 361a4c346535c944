// A layer's numbers as integers, for an ALU that rescales only by shifting.
//
// The scales of a layer's input and result are free, so both use all of int8. Each channel's sums
// count in units of the result's scale over a power of two, and its weights get whatever scale
// makes that so. The power is the largest at which they still fit int8, and no sum overflows.
#pragma once

#include <map>

#include "passes/vta/find_layers.h"
#include "passes/vta/ranges.h"

namespace burnish::vta {

// Zero is the byte 0, as that is what a transfer pads with.
double scale_for(const ValueRange& range);

struct IntegerLayer {
  ops::PackedLayer op;
  Tensor weights;  // Both are empty if it needs none.
  Tensor table;
  double scale;  // Of its result.
};

// `scales` has those of the layer's source and shortcuts.
IntegerLayer to_integers(const Layer& layer, const std::map<ValueId, double>& scales,
                         const ValueRange& result, const Config& config);

}  // namespace burnish::vta
