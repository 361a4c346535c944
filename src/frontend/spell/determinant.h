#pragma once

#include "graph/graph.h"

namespace burnish::spell {

// Of the square matrices on the last two axes.
Value determinant(Value x);

}  // namespace burnish::spell
