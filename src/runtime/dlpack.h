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
Tensor from_dlpack(const DLTensor& tensor, bool may_be_on_gpu = false);

// In CUDA's memory. The CPU must not touch the elements of the Tensor that stands for it.
bool is_on_gpu(const DLTensor& tensor);

}  // namespace burnish
