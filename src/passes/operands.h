// What the passes that narrow a product's operands share.
#pragma once

#include "graph/graph.h"

namespace burnish {

// The elements that one sum takes along the axis of channels, for each tap of a window.
Index channels_of_sum(const Node& product, const TensorType& weights);

// The axes of the weights that one sum runs over, and how many terms that makes.
std::vector<int> axes_of_sum(const Node& product, const TensorType& weights);
Index terms_of_sum(const Node& product, const TensorType& weights);

// `numbers` has the weights' rank, and one element along those axes. Shapes it to broadcast against
// the product's result.
Value beside_sums(const Node& product, Value numbers);

// Whether there are enough channels to fill the lanes of dot products. An image's colours and a
// depthwise window are better off as floats.
bool is_deep(const Node& product, const TensorType& weights);

// `product` of operands that are narrower than its `total`. Where the channels do not come out
// even in runs of `terms`, `x` gets more, and the weights zeros.
Value narrow_product(const Node& product, Value x, Value weights, DType total, int64_t terms);

}  // namespace burnish
