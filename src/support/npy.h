// NumPy's .npy format, which each member of an .npz archive has.
#pragma once

#include <string>
#include <string_view>

#include "support/tensor.h"

namespace burnish {

// Reads versions 1 to 3, in either order of axes and of bytes.
Tensor read_npy(std::string_view contents);

// What comes before the tensor's own bytes.
std::string npy_header(const Tensor& tensor);

}  // namespace burnish
