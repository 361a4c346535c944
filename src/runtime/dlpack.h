// Between our tensors and DLPack's.
#pragma once

#include <dlpack/dlpack.h>

#include "support/tensor.h"

namespace burnish {

DLDataType to_dlpack(DType type);

// It points at the tensor's elements and shape.
DLTensor to_dlpack(const Tensor& tensor);

// Shares the elements, and does not keep them alive. One that we cannot use as it lies is a
// UserError.
Tensor from_dlpack(const DLTensor& tensor);

}  // namespace burnish
