#include "frontend/tensorflow/list.h"

#include <fmt/format.h>

#include "frontend/common/errors.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/lists.h"
#include "frontend/spell/selection.h"
#include "frontend/spell/statistics.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/slice.h"

namespace burnish::tensorflow {
namespace {

// The second size of `x`, once for each place on its first axis.
Value rows_of(Value x) { return ops::broadcast(ops::sizes(*x.graph, {x.dim(1)}), {x.dim(0)}); }

List filled(const List& blank, const Shape& element) {
  List list = list_of_zeros(*blank.elements.graph, blank.elements.dtype(), blank.length(), element);
  list.grows = blank.grows;
  return list;
}

Index length_to_hold(const List& list, Value positions, Known& known) {
  const Value highest = spell::reduce(positions, Reducer::max, {0});
  const Value needed = spell::max(highest + 1, spell::count(highest, list.length()));
  return spell::list_of(needed, known, "the length of its list", {0, Graph::largest_dimension})[0];
}

}  // namespace

List blank_list(Graph& graph, DType dtype, const Index& length) {
  List list = list_of_zeros(graph, dtype, length, {0});
  list.is_blank = true;
  return list;
}

List list_of_zeros(Graph& graph, DType dtype, const Index& length, Shape element) {
  element.insert(element.begin(), length);
  spell::require_room(graph, element);
  return {ops::broadcast(graph.add_constant(Tensor(dtype, {})), element)};
}

List resized(List list, const Index& length) {
  list.elements = spell::with_size(list.elements, 0, length);
  if (list.rows) list.rows = spell::with_size(*list.rows, 0, length);
  return list;
}

List written(List list, Value positions, Value items, Known& known) {
  Graph& graph = *items.graph;
  spell::need_rank(positions, 1, 1, "a vector of indices");
  spell::need_rank(items, 1, items.rank(), "a tensor with an axis");
  positions = ops::cast(positions, DType::i64);
  if (list.grows) list = resized(list, length_to_hold(list, positions, known));
  if (list.is_blank) list = filled(list, spell::dims_between(items, 1, items.rank()));

  const std::string misfit = fmt::format("a list of {} cannot take elements from {}",
                                         to_string(list.elements.type()), to_string(items.type()));
  graph.require(boolean(items.rank() == list.elements.rank()), misfit);
  // A size of 0 stands for one that was not known when the list was given its form.
  for (int axis = 2; axis < items.rank(); ++axis) {
    const Index& old = list.elements.dim(axis);
    graph.require(is_equal(old, 0) || is_equal(old, items.dim(axis)), misfit);
    list.elements = spell::with_size(list.elements, axis, items.dim(axis));
  }
  const Value tuples = spell::unsqueeze(positions, {1});
  if (items.rank() > 1 && (list.rows || items.dim(1) != list.elements.dim(1))) {
    list.rows = spell::scatter_tuples(list.rows ? *list.rows : rows_of(list.elements), tuples,
                                      rows_of(items));
    const Index most = spell::settle(graph, max(items.dim(1), list.elements.dim(1)), "a size");
    list.elements = spell::with_size(list.elements, 1, most);
    items = spell::with_size(items, 1, most);
  }
  list.elements = spell::scatter_tuples(list.elements, tuples, items);
  return list;
}

Value stacked(const List& list) {
  if (list.is_blank)
    throw unsupported("reading a list that is neither written nor given the shape of an element");
  return list.elements;
}

Value concatenated(const List& list, Known& known) {
  const Value elements = stacked(list);
  spell::need_rank(elements, 2, elements.rank(), "a list whose elements have an axis");
  Shape shape = spell::dims_between(elements, 1, elements.rank());
  shape[0] = shape[0] * list.length();
  const Value all = ops::reshape(elements, shape);
  if (!list.rows) return all;
  const Value is_used =
      spell::less(ops::iota(*all.graph, elements.dim(1)), spell::unsqueeze(*list.rows, {1}));
  return ops::gather(all, spell::positions_where(is_used, known), 0);
}

Value element_of(const List& list, Value position, Known& known) {
  position = ops::reshape(position, {});
  const Value element = ops::gather(stacked(list), position, 0);
  if (!list.rows) return element;
  const Value rows = ops::gather(*list.rows, position, 0);
  return ops::slice(element, 0, 0, spell::list_of(rows, known, "a size", spell::any_size)[0]);
}

bool has_form_of(const List& list, const List& other) {
  return other.is_blank || (!list.is_blank && (list.rows || !other.rows));
}

List in_form_of(List list, const List& other) {
  if (has_form_of(list, other)) return list;
  if (list.is_blank) {
    Shape element = spell::dims_between(other.elements, 1, other.elements.rank());
    for (Index& size : element)
      if (!list.elements.graph->knows(size)) size = 0;
    list = filled(list, element);
  }
  spell::need_rank(list.elements, other.elements.rank(), other.elements.rank(),
                   "a list whose elements keep their number of dimensions");
  if (other.rows) list.rows = rows_of(list.elements);
  return list;
}

}  // namespace burnish::tensorflow
