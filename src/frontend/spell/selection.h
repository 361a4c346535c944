// Choosing elements by their values, so that the data decides how many there are.
#pragma once

#include "graph/known.h"

namespace burnish::spell {

// The row-major positions of the true elements, as an i64 vector.
Value positions_where(Value mask, Known& known);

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

// Goes through boxes [n, 4] of (low, low, high, high) in order, and keeps at most `most`: those
// whose intersection over union with no box kept so far is above `overlap`. Returns their
// positions.
Value suppress_overlaps(Value boxes, Value overlap, const Index& most, Known& known);

}  // namespace burnish::spell
