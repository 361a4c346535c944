// Attention and its parts. Unless it says otherwise, a tensor is [batch, heads, tokens, width].
#pragma once

#include <functional>

#include "graph/graph.h"

namespace burnish::spell {

// From [batch, tokens, heads * width], and back.
Value split_heads(Value x, const Index& heads);
Value merge_heads(Value x);

// The i64 positions `offset`, `offset + 1`, ... along an axis of the scores, which are [batch,
// heads, queries, keys]. The offset is one number, or one for each item of the batch.
Value query_positions(Value offset, const Index& queries);
Value key_positions(Graph& graph, const Index& keys);
Value per_item(Value numbers);

struct Attention {
  std::optional<double> scale;  // By default, one over the root of the width.
  double soft_cap = 0;          // If positive, the scores are squeezed to within it by a tanh.
  // These broadcast to the scores. A key is hidden unless all of `visible` hold.
  Values biases;
  Values visible;
  // A query that sees no key gives zeros instead of NaN. This costs a pass over the biases.
  bool zeros_if_blind = false;
  std::optional<Value> sinks;  // For each head, the score of one more key, whose value is zero.
  std::optional<DType> softmax_type;
  // These see the scores just before the softmax, and the weights just after it.
  std::function<Value(Value)> edit_scores = std::identity();
  std::function<Value(Value)> edit_weights = std::identity();
};

struct Attended {
  Value scores;  // Scaled.
  Value capped;
  Value biased;
  Value weights;
  Value result;
};

// Consecutive heads of `q` may share one head of `k` and `v`.
Attended attend(Value q, Value k, Value v, const Attention& how);

// Turns pairs of the first features of each token. The pairs are neighbours if `interleaved`, and
// else half of those features apart. The other two are [batch, tokens, pairs], or broadcast to it.
Value rotate(Value x, Value cos, Value sin, bool interleaved);

}  // namespace burnish::spell
