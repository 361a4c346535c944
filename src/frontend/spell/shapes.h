// Operators whose result's shape is given by values, which may be known only at run time.
#pragma once

#include "graph/known.h"

namespace burnish::spell {

// start, start + delta... up to the limit, which is left out. Each has one element.
Value range(Value start, Value limit, Value delta, Known& known);

// In the vector `shape`, -1 takes what is left, and 0 may stand for the size that `x` has there.
Value reshape_as_listed(Value x, Value shape, bool zero_copies, Known& known);

// Drops every axis of one element.
Value squeeze_ones(Value x);

// As pad_or_crop, with the one element of `fill`.
Value pad_with(Value x, const Indices& before, const Indices& after, Value fill, Known& known);

}  // namespace burnish::spell
