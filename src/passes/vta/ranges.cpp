#include "passes/vta/ranges.h"

#include <algorithm>

#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "passes/moves.h"
#include "passes/quantize.h"

namespace burnish::vta {
namespace {

Range hull(const Range& a, const Range& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

Range times(const Range& x, double factor) {
  return factor > 0 && std::isfinite(factor) ? Range{x.low * factor, x.high * factor} : Range();
}

Range combine(Fn fn, const Range& a, const Range& b) {
  switch (fn) {
    case Fn::min: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Fn::max: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Fn::add:
      return a.is_finite() && b.is_finite() ? Range{a.low + b.low, a.high + b.high} : Range();
    case Fn::mul:
      return b.low == b.high ? times(a, b.low) : a.low == a.high ? times(b, a.low) : Range();
    case Fn::div: return b.low == b.high ? times(a, 1 / b.low) : Range();
    default: return {};
  }
}

Range fold(Reducer reducer, const Range& x, const Index& terms) {
  if (reducer == Reducer::max || reducer == Reducer::min) return x;
  return reducer == Reducer::sum && terms.is_constant()
             ? times(x, static_cast<double>(terms.constant()))
             : Range();
}

Range range_of(const Graph& graph, const Node& node, const Ranges& ranges) {
  const Range& first = ranges[node.inputs[0]];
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
  Range all = first;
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

Graph observe(Graph graph, std::span<const ValueId> values) {
  Values extremes;
  for (const ValueId value : values)
    for (const Reducer reducer : {Reducer::min, Reducer::max})
      extremes.push_back(ops::reshape(reduce_whole({&graph, value}, reducer), {1}));
  graph.add_output("extremes", ops::concat(extremes, 0));
  return graph;
}

}  // namespace burnish::vta
