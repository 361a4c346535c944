// TensorFlow 2's tensor lists and TensorFlow 1's tensor arrays, as tensors.
#pragma once

#include "graph/known.h"

namespace burnish::tensorflow {

struct List {
  Value elements;  // Stacked along a first axis. Those that were never written are zeros.
  // If the elements differ in their first size, an i64 vector of those. They are padded to the
  // largest.
  std::optional<Value> rows;
  bool is_blank = false;  // Nothing was written, so the shape of an element is not known yet.
  bool grows = false;     // When it is written beyond its end.

  const Index& length() const { return elements.dim(0); }
};

List blank_list(Graph& graph, DType dtype, const Index& length);
List list_of_zeros(Graph& graph, DType dtype, const Index& length, Shape element);

List resized(List list, const Index& length);
// `items` has one element for each of the vector `positions`.
List written(List list, Value positions, Value items, Known& known);

// All the elements, along a new first axis, and along the first that they have.
Value stacked(const List& list);
Value concatenated(const List& list, Known& known);
Value element_of(const List& list, Value position, Known& known);

// Where two ways through a model meet, their lists must be made of the same values. `other` may
// belong to any graph.
bool has_form_of(const List& list, const List& other);
List in_form_of(List list, const List& other);

}  // namespace burnish::tensorflow
