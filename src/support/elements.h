// A tensor's elements whatever their type, for code that is not in a hurry.
#pragma once

#include <cstdint>

#include "support/tensor.h"

namespace burnish {

double load_element(const Tensor& tensor, int64_t index);

// Floats round to the nearest. Integers round down, and must fit.
void store_element(const Tensor& tensor, int64_t index, double value);

}  // namespace burnish
