// Short tensors that stand for numbers: shapes, axes, pads and the like.
#pragma once

#include "frontend/spell/measured.h"

namespace burnish::spell {

constexpr Interval any_padding{-any_size.high, any_size.high};

// The elements of an integer tensor. One that does not follow from constants and dimensions is
// measured on each run, which is refused if it is outside `bounds`.
Indices list_of(Value x, Known& known, std::string_view what, Interval bounds = any_integer);
// As float32 scalars; constants, where they are known.
Values floats_of(Value x, Known& known);

std::optional<Indices> known_list(Value x, Known& known);
// The one element, if that is all there is and it is a constant.
std::optional<double> known_number(Value x, Known& known);

}  // namespace burnish::spell
