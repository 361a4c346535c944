// A stage that is a batch of matrix products, once its axes are flattened.
#pragma once

#include <optional>

#include "schedule/gpu/tile.h"

namespace burnish::gpu {

struct Product {
  struct Factor {
    std::vector<Var> axes;  // That move it, and not the other.
    Expr value;
    bool is_constant = false;  // It reads one constant, in one place.
  };

  std::vector<Var> batch;
  std::vector<Var> depth;
  Factor rows;
  Factor columns;
  Writes writes;

  Matrix matrix_of(const Factor& factor) const;
};

// A convolution's rows are its pixels, and its depth is its taps and channels. Its groups are a
// batch. There is none unless it is worth tiles, and sums numbers of four bytes.
std::optional<Product> find_product(const Kernel& kernel);

// The matrix of a constant factor, read from a copy that has whole tiles.
Matrix pack(const Product& product, const Product::Factor& factor, int64_t outer, int64_t depth,
            bool is_along_depth, std::vector<Packing>& packings);

}  // namespace burnish::gpu
