// Runs a stage here, without generating code. This folds constants and packs weights.
#pragma once

#include <map>

#include "ir/kernel.h"
#include "support/tensor.h"

namespace burnish {

// What each buffer holds, by position.
using Memory = std::map<Buffer, Tensor>;

// `stage` has constant extents, and `memory` has every buffer that it reads or writes.
void evaluate(const Stage& stage, const Memory& memory);

// The element at `position` of a tensor.
Expr element_of(const Tensor& tensor, int64_t position);

// Sets it, from a constant of the tensor's type.
void set_element(const Tensor& tensor, int64_t position, Scalar value);

}  // namespace burnish
