// What a convolution and a matrix product share: each sums products of its two inputs.
#pragma once

#include "graph/graph.h"

namespace burnish::ops {

struct Product : Op {
  // If set, the inputs may be narrower than this, and are cast to it to be multiplied and summed.
  std::optional<DType> total_type;

  std::string attributes() const override;
  Pattern pattern() const override { return Pattern::reuse; }

 protected:
  DType type_of_sum(DType a, DType b) const;
  Expr term(const Expr& a, const Expr& b) const;
};

}  // namespace burnish::ops
