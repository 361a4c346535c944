#include "passes/vta/ranges.h"

#include <algorithm>

#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "passes/moves.h"

namespace burnish::vta {
namespace {

ValueRange times(const ValueRange& x, double factor) {
  return factor > 0 && std::isfinite(factor) ? ValueRange{x.low * factor, x.high * factor}
                                             : ValueRange();
}

ValueRange combine(Fn fn, const ValueRange& a, const ValueRange& b) {
  switch (fn) {
    case Fn::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Fn::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Fn::add:
      return a.is_finite() && b.is_finite() ? ValueRange{a.low + b.low, a.high + b.high}
                                            : ValueRange();
    case Fn::mul:
      return b.low == b.high ? times(a, b.low) : a.low == a.high ? times(b, a.low) : ValueRange();
    case Fn::div: return b.low == b.high ? times(a, 1 / b.low) : ValueRange();
    default: return {};
  }
}

ValueRange fold(Reducer reducer, const ValueRange& x, const Index& terms) {
  if (reducer == Reducer::max || reducer == Reducer::min) return x;
  return reducer == Reducer::sum && terms.is_constant()
             ? times(x, static_cast<double>(terms.constant()))
             : ValueRange();
}

ValueRange range_of(const Graph& graph, const Node& node, const Ranges& ranges) {
  const ValueRange& first = ranges[node.inputs[0]];
  if (is_pure_move(node)) return first;
  if (const auto* op = node.as<ops::Elementwise>(); op && node.inputs.size() == 2)
    return combine(op->fn, first, ranges[node.inputs[1]]);
  if (const auto* pad = node.as<ops::Pad>()) return hull(first, {pad->fill, pad->fill});
  if (const auto* pool = node.as<ops::Pool>()) {
    // No window of a max pool lies wholly in its padding.
    const Node* before = graph.producer(node.inputs[0]);
    const auto* pad = before ? before->as<ops::Pad>() : nullptr;
    const bool is_hidden = pad && pad->fill == -INFINITY && pool->reducer == Reducer::max;
    return fold(pool->reducer, is_hidden ? ranges[before->inputs[0]] : first, product(pool->size));
  }
  if (const auto* reduce = node.as<ops::Reduce>()) {
    Index terms = 1;
    for (const int axis : reduce->axes) terms = terms * graph.type(node.inputs[0]).dim(axis);
    return fold(reduce->reducer, first, terms);
  }
  if (!node.as<ops::Concat>()) return {};
  ValueRange all = first;
  for (const ValueId part : node.inputs) all = hull(all, ranges[part]);
  return all;
}

}  // namespace

Ranges deduce_ranges(const Graph& graph) {
  Ranges ranges(graph.value_count());
  for (ValueId value = 0; value < graph.value_count(); ++value) {
    if (graph.type(value).dtype != DType::f32) continue;
    if (const Tensor* tensor = graph.constant(value); tensor && tensor->size() == 1)
      ranges[value] = {tensor->elements<float>()[0], tensor->elements<float>()[0]};
    else if (const Node* node = graph.producer(value); node && !node->inputs.empty())
      ranges[value] = range_of(graph, *node, ranges);
  }
  return ranges;
}

}  // namespace burnish::vta
