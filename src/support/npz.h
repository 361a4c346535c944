// NumPy's .npz archives.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/file.h"
#include "support/tensor.h"

namespace burnish {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// Reads what numpy.savez or savez_compressed wrote, in its order, into row-major native arrays.
std::vector<NamedTensor> read_npz(const Path& path);
std::vector<NamedTensor> parse_npz(std::string_view contents);

// Writes as numpy.savez does, and leaves the commit to the caller.
void write_npz(AtomicFile& file, std::span<const NamedTensor> arrays);

}  // namespace burnish
