// Products of tensors, through the core's matrix product.
#pragma once

#include <string_view>

#include "graph/graph.h"

namespace burnish::spell {

// NumPy's: a vector is a row on the left and a column on the right, and that axis goes again.
Value matrix_product(Value a, Value b);

// Swaps the last two axes. A vector stays as it is.
Value transpose_matrices(Value x);

// NumPy's, such as "...ik,...kj->...ij". The operands are multiplied from the left.
Value einsum(std::string_view equation, const Values& operands);

}  // namespace burnish::spell
