// The discrete Fourier transform, as products of matrices.
#pragma once

#include "graph/graph.h"

namespace burnish::spell {

struct Complex {
  Value real;
  std::optional<Value> imaginary;
};

// The first `count` frequencies of each row of a matrix. The inverse is not scaled.
Complex fourier_transform(const Complex& rows, const Index& count, bool inverse);

}  // namespace burnish::spell
