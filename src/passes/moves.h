// Reshapes, transposes, slices and broadcasts, seen as addressing.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace burnish {

// Whether each element of the node's result is an element of its one input, at indices that the
// shapes alone decide.
bool is_pure_move(const Node& node);

// A pure move, or a pad that adds no value but zero. Any scale commutes with it.
bool moves_among_zeros(const Node& node);

// With axes of size 1 in front, as broadcasting adds them.
Shape with_rank(Shape shape, int rank);

// The indices in a pure move's input of the element `at` of its result.
Indices indices_before(const Graph& graph, const Node& move, const Indices& at);

// The inverse, for a reshape or a transpose.
Indices indices_after(const Graph& graph, const Node& move, const Indices& at);

// Where a value's elements lie in the memory of the one that pure moves made it from.
class View {
 public:
  View(const Shape& shape, const Layout& layout);

  View after(const Graph& graph, const Node& move) const;

  // Each axis has a stride.
  bool is_linear() const { return is_linear_from(0); }
  // And a step along the last goes to the next element, or nowhere.
  bool is_in_rows() const;
  // Whether a matrix product reads it in place, as this operand, about as fast as from a copy.
  bool suits_product(const Graph& graph, const Node& product, size_t operand) const;

 private:
  View(std::vector<Var> axes, Index position);

  bool is_linear_from(size_t first_axis) const;
  bool is_contiguous() const;

  std::vector<Var> axes_;
  Index position_;
};

}  // namespace burnish
