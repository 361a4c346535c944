#pragma once

#include "graph/graph.h"

namespace burnish {

// Writes each attention in one form, which fuses into five kernels in a row:
//
//   s = edit(matmul(q, k) * scale)
//   m = max(s)
//   p = exp(s - m)
//   l = sum(p)
//   y = select(matmul(p, v) / l)
//
// All five have the same leading axes, and all else that they read is computed before them. With
// the division last, a schedule can make one pass over the keys.
//
// A row that a select clears is zeros even if v holds an infinity, where zeros times v are NaN.
Graph respell_attention(const Graph& graph);

}  // namespace burnish
