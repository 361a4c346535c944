#include "frontend/spell/measured.h"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/indexing.h"
#include "frontend/spell/statistics.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/cumulate.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/measure.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/slice.h"
#include "ops/sort.h"

namespace burnish::spell {
namespace {

constexpr int64_t typical_measure = 32;
constexpr int64_t most_elements = int64_t{1} << 40;
constexpr int deepest_concatenation = 8;

Values traced_elements(Value x, int depth) {
  if (depth < deepest_concatenation && x.made_by<ops::Cast>()) {
    Values elements = traced_elements(x.operand(0), depth + 1);
    for (Value& element : elements) element = ops::cast(element, x.dtype());
    return elements;
  }
  Values elements;
  if (depth < deepest_concatenation && x.rank() == 1 && x.made_by<ops::Concat>()) {
    const Node& node = *x.graph->producer(x.id);
    if (std::ranges::all_of(
            node.inputs, [&](ValueId part) { return x.graph->type(part).size().is_constant(); })) {
      for (const ValueId part : node.inputs)
        for (const Value element : traced_elements({x.graph, part}, depth + 1))
          elements.push_back(element);
      return elements;
    }
  }
  const int64_t count = need_constant(x.type().size(), "the length of a list");
  const Value list = ops::reshape(x, {count});
  for (int64_t i = 0; i < count; ++i)
    elements.push_back(ops::reshape(ops::slice(list, 0, i, 1), {}));
  return elements;
}

bool may_be_one(const Index& size) { return size.bounds().low <= 1 && size.bounds().high >= 1; }

// What two sizes broadcast to, if either may be 1.
Index broadcast_size(Graph& graph, const Index& a, const Index& b) {
  if (a == b || b == 1 || !may_be_one(a)) return a;
  if (a == 1 || !may_be_one(b)) return b;
  return settle(graph, max(a, b) * min(min(a, b), 1), "a broadcast size");
}

}  // namespace

bool is_measured(const Graph& graph, const Index& index) {
  bool found = false;
  for_each_var(index, [&](const Var& var) {
    found = found || std::ranges::find(graph.symbols(), var) == graph.symbols().end();
  });
  return found;
}

void require_all(Value condition, const std::string& otherwise) {
  const Value all = reduce(condition, Reducer::min, axes_between(0, condition.rank()));
  condition.graph->require(is_equal(ops::measure(all, {0, 1}, 1, "a condition"), 1), otherwise);
}

void require_room(Graph& graph, const Shape& shape) {
  double most = 1;
  for (const Index& size : shape) most *= std::max(static_cast<double>(size.bounds().high), 1.0);
  const auto measured = [&](const Index& size) { return is_measured(graph, size); };
  if (most <= most_elements || std::ranges::none_of(shape, measured)) return;
  // In floats, which do not wrap.
  const Value sizes = ops::cast(ops::sizes(graph, shape), DType::f64);
  const Value elements = reduce(max(sizes, number(sizes, 1)), Reducer::product, {0});
  require_all(less(elements, most_elements), "its result would have 2^40 elements or more");
}

Values elements_of(Value x) { return traced_elements(x, 0); }

Indices integers_of(Value x, Known& known, Interval bounds, std::string_view what) {
  if (x.type().size() == 0) return {};
  if (std::optional<Indices> all = known.integers(x)) return std::move(*all);
  Indices result;
  for (const Value element : elements_of(x)) {
    if (const std::optional<Indices> one = known.integers(element)) {
      result.push_back(one->at(0));
      continue;
    }
    const Value drawn_in = clip(ops::cast(element, DType::i64), any_integer.low, any_integer.high);
    result.push_back(ops::measure(drawn_in, bounds, typical_measure, std::string(what)));
  }
  return result;
}

Index settle(Graph& graph, const Index& size, std::string_view what) {
  const Interval bounds = size.bounds();
  if (!is_measured(graph, size) || (size.as_var() && bounds.low >= 0)) return size;
  const Interval allowed{std::clamp(bounds.low, any_size.low, any_size.high),
                         std::clamp(bounds.high, any_size.low, any_size.high)};
  return ops::measure(ops::sizes(graph, {size}), allowed, typical_measure, std::string(what));
}

Value by_axis(Value axes, Value values, Value defaults) {
  const Index& rank = defaults.dim(0);
  const Value named = from_start(as_vector(axes), rank);
  const Value hits = equal(unsqueeze(ops::iota(*axes.graph, rank), {1}), named);
  const Value found = reduce(hits, Reducer::max, {1});
  const Value total = sum(ops::cast(found, DType::i64), {0});
  require_all(equal(total, count(total, named.dim(0))),
              fmt::format("its axes must be distinct ones of the {} there are", to_string(rank)));
  if (values.rank() == 0) return select(squeeze(found, {1}), values, defaults);
  const Value which = squeeze(reduce(ops::cast(hits, DType::i64), Reducer::first_max, {1}), {1});
  return select(squeeze(found, {1}), ops::gather(values, which, 0), defaults);
}

Value axis_flags(Value axes, int rank) {
  Graph& graph = *axes.graph;
  const Value yes = ops::cast(number(axes, 1), DType::boolean);
  return by_axis(axes, yes, graph.add_constant(Tensor(DType::boolean, {rank})));
}

Shape shape_without(Value x, Value flags, int64_t count, Known& known) {
  x.graph->require(boolean(count <= x.rank()), "it names more axes than there are");
  if (count == x.rank()) return {};
  const Value order = ops::sorted_order(ops::cast(flags, DType::i64));
  const Value kept = ops::slice(order, 0, 0, x.rank() - count);
  return integers_of(ops::gather(ops::sizes(*x.graph, x.shape()), kept, 0), known, any_size,
                     "a size");
}

Shape shape_with_ones(Value x, Value flags, Known& known) {
  if (x.rank() == 0) return Shape(flags.dim(0).constant(), 1);
  const Value seen = ops::cumulate(ops::cast(logical_not(flags), DType::i64), Reducer::sum, 0);
  const Value old = ops::gather(ops::sizes(*x.graph, x.shape()), seen - 1, 0);
  return integers_of(select(flags, number(old, 1), old), known, any_size, "a size");
}

Value stretch(Value x, int axis, const Index& size) {
  const Index& old = x.dim(axis);
  if (old == size || old == 1) return x;
  x.graph->require(is_equal(old, 1) || is_equal(old, size),
                   fmt::format("axis {} of {} does not broadcast to {}", axis, to_string(x.shape()),
                               to_string(size)));
  return ops::gather(x, ops::iota(*x.graph, size), axis);
}

Values stretch_together(Values operands) {
  Graph& graph = *operands.at(0).graph;
  const int rank = std::ranges::max(operands, {}, &Value::rank).rank();
  for (int back = 1; back <= rank; ++back) {
    Index fixed = 1;
    Indices measured;
    for (const Value x : operands) {
      if (x.rank() < back || x.dim(-back) == 1) continue;
      if (is_measured(graph, x.dim(-back)))
        measured.push_back(x.dim(-back));
      else
        fixed = x.dim(-back);
    }
    Index size = fixed;
    if (fixed == 1)
      for (const Index& each : measured) size = broadcast_size(graph, size, each);
    for (Value& x : operands)
      if (x.rank() >= back && is_measured(graph, x.dim(-back)))
        x = stretch(x, x.rank() - back, size);
  }
  return operands;
}

Value expand(Value x, const Shape& shape) {
  Graph& graph = *x.graph;
  Shape target = shape;
  for (int back = 1; back <= std::min<int>(x.rank(), static_cast<int>(shape.size())); ++back) {
    Index& wanted = target[target.size() - back];
    if (!is_measured(graph, wanted) && !is_measured(graph, x.dim(-back))) continue;
    const Index size = broadcast_size(graph, x.dim(-back), wanted);
    graph.require(is_equal(wanted, 1) || is_equal(wanted, size),
                  fmt::format("cannot expand {} to {}", to_string(x.shape()), to_string(shape)));
    x = stretch(x, x.rank() - back, size);
    wanted = size;
  }
  Shape whole = dims_between(x, 0, x.rank() - static_cast<int>(shape.size()));
  whole.insert(whole.end(), target.begin(), target.end());
  require_room(graph, whole);
  return ops::broadcast(x, target);
}

}  // namespace burnish::spell
