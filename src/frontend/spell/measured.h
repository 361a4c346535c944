// Sizes and axes that depend on the values of a model's inputs, and checks of those values.
#pragma once

#include <string_view>

#include "graph/known.h"

namespace burnish::spell {

// Models use the ends of int64 for "to the end". They are drawn in to this.
constexpr Interval any_integer{-(int64_t{1} << 40), int64_t{1} << 40};
// The product of two of these cannot overflow.
constexpr Interval any_size{0, (int64_t{1} << 31) - 1};

// Whether `index` uses a symbol that gets its value during the run.
bool is_measured(const Graph& graph, const Index& index);

// A run is refused unless every element of the boolean `condition` is true.
void require_all(Value condition, const std::string& otherwise);
// A run is refused if a tensor of this measured shape could not even be addressed.
void require_room(Graph& graph, const Shape& shape);

// The elements of a tensor of a constant shape, as scalars. Those of a concatenation come from its
// parts, so what is known of one part is not lost for the sake of another.
Values elements_of(Value x);

// The elements of a short integer tensor: what is known of each, or else a measure within `bounds`.
Indices integers_of(Value x, Known& known, Interval bounds, std::string_view what);

// A measured size as a symbol of its own, so that later shapes stay short. Any other is unchanged.
Index settle(Graph& graph, const Index& size, std::string_view what);

// For each axis of a tensor, the one of `values` that the vector `axes` names it for, or
// else the one of `defaults`. Axes may count from the end. A run that names one twice, or one that
// does not exist, is refused.
Value by_axis(Value axes, Value values, Value defaults);
// For each axis, whether `axes` names it.
Value axis_flags(Value axes, int rank);

// These take the booleans that axis_flags gives, of which `count` are true.
Shape shape_without(Value x, Value flags, int64_t count, Known& known);
Shape shape_with_ones(Value x, Value flags, Known& known);

// `x` with `size` elements along `axis`. When it runs, it has one there or that many.
Value stretch(Value x, int axis, const Index& size);

// Lets a measured dimension that turns out to be 1 broadcast, as only the constant 1 does
// otherwise.
Values stretch_together(Values operands);
// To what `x` and `shape` broadcast to together. Against a measured size, any other may be 1 too.
Value expand(Value x, const Shape& shape);

}  // namespace burnish::spell
