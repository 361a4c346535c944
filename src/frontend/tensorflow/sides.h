// Amounts before and after each axis, which TensorFlow gives as a matrix of pairs.
#pragma once

#include "frontend/tensorflow/call.h"

namespace burnish::tensorflow {

struct Sides {
  Indices before;
  Indices after;
};

// `pairs` lie one after another, and speak of the `count` axes from `first` on of a tensor of
// `rank`.
Sides to_sides(const Indices& pairs, int first, int count, int rank);

// The same, from an input.
Sides read_sides(Call& call, size_t position, int first, int count, int rank);

}  // namespace burnish::tensorflow
