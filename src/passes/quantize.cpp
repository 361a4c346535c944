#include "passes/quantize.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "graph/transform.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/quantize.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "passes/fold_constants.h"
#include "passes/moves.h"
#include "passes/operands.h"

namespace burnish {
namespace {

// Each layer's number.
std::map<const Node*, size_t> find_layers(const Graph& graph) {
  std::map<const Node*, size_t> layers;
  for (const Node& node : graph.nodes()) {
    const Tensor* weights = node.as<ops::Product>() ? graph.constant(node.inputs[1]) : nullptr;
    if (weights && weights->dtype() == DType::f32 && is_deep(node, graph.type(node.inputs[1])) &&
        std::ranges::all_of(weights->elements<float>(), [](float x) { return std::isfinite(x); }))
      layers.emplace(&node, layers.size());
  }
  return layers;
}

bool is_padding(const Node* node) {
  return node && node->as<ops::Pad>() && moves_among_zeros(*node);
}

Value rounded_input(Value x, const ValueRange& range) {
  const double low = std::min(range.low, 0.0), high = std::max(range.high, 0.0),
               step = std::max((high - low) / 255, least_scale);
  const Value scale = ops::scalar(x, step),
              zero = folded_if_known(ops::cast(ops::scalar(x, std::round(-low / step)), DType::u8));
  return ops::dequantize(ops::quantize(x, scale, zero), scale, zero);
}

Value rounded_weights(const Node& layer, Value w) {
  const Value largest =
      ops::reduce(ops::elementwise(Fn::abs, {w}), Reducer::max, axes_of_sum(layer, w.type()));
  const Value scale = folded_if_known(ops::elementwise(
      Fn::max, {ops::div(largest, ops::scalar(w, INT8_MAX)), ops::scalar(w, least_scale)}));
  const Value zero = w.graph->add_constant(Tensor(DType::i8, {}));
  return ops::dequantize(folded_if_known(ops::quantize(w, scale, zero)), scale, zero);
}

Graph quantize(const Graph& graph, std::span<const ValueRange> ranges, bool is_switchable) {
  const std::map<const Node*, size_t> layers = find_layers(graph);
  // A shortcut around a convolution reads the same bytes, and then no floats are stored. In a
  // transformer that would cost too much accuracy.
  std::map<ValueId, size_t> shared;
  for (const Node& node : graph.nodes()) {
    if (!layers.contains(&node) || !node.as<ops::Conv>()) continue;
    const Node* before = graph.producer(node.inputs[0]);
    shared.emplace((is_padding(before) ? *before : node).inputs[0], layers.at(&node));
  }

  std::map<ValueId, Value> rounded;
  const auto round_input = [&](Value x, size_t layer) {
    if (!rounded.contains(x.id)) rounded.emplace(x.id, rounded_input(x, ranges[layer]));
    return rounded.at(x.id);
  };
  std::optional<Value> switches;
  const auto switched = [&](size_t layer, Value on, const std::function<Value()>& off) {
    if (!is_switchable) return on;
    if (!switches) switches = on.graph->add_input("", {DType::boolean, {std::ssize(layers)}});
    const Value is_on = ops::reshape(ops::slice(*switches, 0, static_cast<int64_t>(layer), 1), {});
    return ops::elementwise(Fn::select, {is_on, on, off()});
  };

  return transform(
      graph, [&](const Node& node, Values& inputs, Graph& result) -> std::optional<Value> {
        if (const auto layer = layers.find(&node); layer != layers.end()) {
          const Node* pad = graph.producer(node.inputs[0]);
          Value x = round_input(is_padding(pad) ? inputs[0].operand(0) : inputs[0], layer->second);
          if (is_padding(pad)) x = result.add_node(pad->op, {x}).at(0);
          const Value y = result.add_node(node.op, {x, rounded_weights(node, inputs[1])}).at(0);
          return switched(layer->second, y, [&] { return result.add_node(node.op, inputs).at(0); });
        }
        const auto* op = node.as<ops::Elementwise>();
        for (size_t i = 0; op && op->fn == Fn::add && i < inputs.size(); ++i)
          if (const auto first = shared.find(node.inputs[i]); first != shared.end())
            inputs[i] = switched(first->second, round_input(inputs[i], first->second),
                                 [&] { return inputs[i]; });
        return std::nullopt;
      });
}

}  // namespace

Value reduce_whole(Value x, Reducer reducer) {
  std::vector<int> axes(x.rank());
  std::iota(axes.begin(), axes.end(), 0);
  return ops::reduce(x, reducer, axes);
}

std::vector<ScaledValue> list_layers(const Graph& graph) {
  const std::map<const Node*, size_t> layers = find_layers(graph);
  std::vector<ScaledValue> inputs(layers.size());
  for (const auto& [node, number] : layers) {
    const Node* before = graph.producer(node->inputs[0]);
    inputs[number] = {node->origin, (is_padding(before) ? before : node)->inputs[0]};
  }
  return inputs;
}

Graph quantize_layers(const Graph& graph, std::span<const ValueRange> ranges) {
  return quantize(graph, ranges, false);
}

Graph quantize_switchably(const Graph& graph, std::span<const ValueRange> ranges) {
  return quantize(graph, ranges, true);
}

}  // namespace burnish
