// Choosing elements by their values, so that the data decides how many there are.
#pragma once

#include "frontend/spell/nested.h"

namespace burnish::spell {

// The row-major positions of the true elements, as an i64 vector.
Value positions_where(Value mask, Known& known);

// The same as [axes, elements]: a row of positions for each axis.
Value coordinates_where(Value mask, Known& known);

// The positions of the `k` first elements along the last axis, as ops::sorted_order gives them.
Value top_positions(Value x, const Index& k, bool largest);

// Each is an i64 vector.
struct DistinctRows {
  Value first;    // For each distinct row, where it first occurs.
  Value counts;   // And how often.
  Value inverse;  // For each row of the matrix, which distinct one it is.
};

// In lexicographic order, or else in that of their first occurrence.
DistinctRows distinct_rows(Value matrix, bool sorted, Known& known);

// From any two opposite corners along the last axis, to (low, low, high, high).
Value order_corners(Value boxes);

// The values are scalars.
struct Suppression {
  Index most;
  Value overlap;
  std::optional<Value> least_score;  // A box must score above it.

  Suppression brought(Nested& inside) const;
};

// Goes through boxes [n, 4] with ordered corners, from the best score down, and keeps those whose
// intersection over union with no box kept so far is above the overlap. Returns their positions.
Value best_boxes(Value boxes, Value scores, const Suppression& how, Known& known);

}  // namespace burnish::spell
