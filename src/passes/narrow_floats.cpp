#include "passes/narrow_floats.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/transform.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "passes/choose_layouts.h"
#include "passes/fold_constants.h"
#include "passes/operands.h"
#include "target/dot.h"
#include "target/gpu.h"

namespace burnish {
namespace {

bool has_tensor_cores(const Target& target) { return target.gpu && target.gpu->has_tensor_cores(); }

bool gains(const Node& product, Value weights, DType half, const Target& target) {
  const Tensor* tensor = weights.graph->constant(weights.id);
  if (!tensor || tensor->dtype() != DType::f32 || !is_deep(product, weights.type())) return false;
  // Winograd saves more than a dot product does, and its transforms need the digits.
  if (!has_tensor_cores(target) && product.as<ops::Conv>() &&
      may_use_winograd(weights.type(), target))
    return false;
  const auto fits = [](float x) { return std::abs(x) <= 65504; };
  return half == DType::bf16 || ((target.gpu || widens_float16(target)) &&
                                 std::ranges::all_of(tensor->elements<float>(), fits));
}

}  // namespace

Graph narrow_floats(const Graph& graph, const Target& target) {
  const DType half = graph.precision();
  std::map<ValueId, Value> narrowed;
  const std::function<Value(Value)> narrow = [&](Value x) {
    if (const auto found = narrowed.find(x.id); found != narrowed.end()) return found->second;
    const auto* pad = x.made_by<ops::Pad>();
    Value result = pad ? add_op(*pad, {narrow(x.operand(0))}) : ops::cast(x, half);
    if (x.graph->constant(x.id)) result = folded_if_known(result);
    return narrowed.emplace(x.id, result).first->second;
  };
  return transform(
      graph, [&](const Node& node, const Values& inputs, Graph&) -> std::optional<Value> {
        if (!is_half(half) || !node.as<ops::Product>() || !gains(node, inputs[1], half, target))
          return std::nullopt;
        if (has_tensor_cores(target))
          return narrow_product(node, narrow(inputs[0]), narrow(inputs[1]), DType::f32, 1);
        // Without a dot product, only the weights gain: there is half as much to read.
        return find_dot(target, half, half)
                   ? narrow_product(node, narrow(inputs[0]), narrow(inputs[1]), DType::f32,
                                    dot_terms(half))
                   : narrow_product(node, inputs[0], narrow(inputs[1]), DType::f32, 1);
      });
}

}  // namespace burnish
