// Reading an image at coordinates that are data, and may lie between its pixels.
#pragma once

#include "frontend/spell/resize.h"

namespace burnish::spell {

// What lies beyond an image.
enum class Beyond : uint8_t {
  zeros,
  border,
  mirror_at_centres,  // c b | a b c | b a
  mirror_at_edges,    // b a | a b c | c b
};

struct Samples {
  Value items;         // [rows]: which image of the batch each row reads.
  Values coordinates;  // [rows, points], for each spatial axis. Pixel i lies at i.
  Interpolation interpolation = Interpolation::linear;
  Beyond beyond = Beyond::zeros;
};

// [rows, channels, taps, points]: the pixels around each point, times their weights.
Value weighted_taps(Value images, const Samples& samples);
// [rows, channels, points]: their sum.
Value sample(Value images, const Samples& samples);

}  // namespace burnish::spell
