// Reading and writing single elements at positions that are data. A position may count from the
// end. One that is outside its axis reads the nearest element, and writes nothing.
#pragma once

#include "graph/graph.h"

namespace burnish::spell {

// 0, 1, 2... along `axis`, shaped to broadcast against `x`.
Value positions_along(Value x, int axis);
// As i64, with `size` added to the negative ones.
Value from_start(Value positions, const Index& size);

// For each element of the matrices in `x`, how far it lies above the main diagonal.
Value diagonal_numbers(Value x);
// One number for each place on `axis` of `x`, as i64, and shaped to broadcast against it.
Value one_for_each(Value numbers, Value x, int axis, const std::string& otherwise);

// The core's gather, but constant positions must lie on the axis.
Value gather_slices(Value x, Value positions, int axis);
// Reverses the first `lengths` steps along the axis `time`, for each place on the axis `batch`.
Value reverse_prefixes(Value x, Value lengths, int batch, int time);

// y[i, j, k] = x[i, positions[i, j, k], k] for axis 1. The result has the shape of `positions`.
Value gather_elements(Value x, Value positions, int axis);
// The last axis of `tuples` holds positions on the axes of `x` that follow the `batch_axes`.
Value gather_tuples(Value x, Value tuples, int batch_axes);

// What becomes of an element and the updates to it.
enum class Update : uint8_t { replace, sum, product, min, max, mean };

// The inverses of the two gathers: `x`, with `updates` written where those would read.
Value scatter_elements(Value x, Value positions, Value updates, int axis,
                       Update how = Update::replace);
Value scatter_tuples(Value x, Value tuples, Value updates, Update how = Update::replace);

}  // namespace burnish::spell
