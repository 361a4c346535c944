// Recognises softmax(edit(q * k)) * v among plain operators.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"
#include "passes/match.h"

namespace burnish {

struct AttentionNodes {
  // A node on the way from one product to the other, and the value that it takes further.
  struct Step {
    const Node* node;
    ValueId from;
  };

  const Node* scores;       // The first product.
  std::vector<Step> edits;  // Elementwise nodes and reshapes, up to the softmax.
  // After it: reshapes, and selects that put zeros in whole rows.
  std::vector<Step> selects;
  bool drops_nans = false;  // Whether one more select turns the softmax's NaNs into zeros.
  const Node* mix;          // The second product.
};

// The attention that `node` begins, if it is in float32 and nothing else reads what lies between
// its two products. Every reshape in it leaves the last two axes alone.
std::optional<AttentionNodes> find_attention(const Graph& graph, const Readers& readers,
                                             const Node& node);

}  // namespace burnish
