// NumPy's .npy format, which each member of an .npz archive has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "support/tensor.h"

namespace burnish {

// Fills its argument with the next bytes, or throws.
using ByteSource = std::function<void(std::span<std::byte>)>;

// Reads versions 1 to 3, in either order of axes and of bytes, from a source of `size_bytes`.
Tensor read_npy(const ByteSource& read, int64_t size_bytes);

// What comes before the tensor's own bytes.
std::string npy_header(const Tensor& tensor);

}  // namespace burnish
