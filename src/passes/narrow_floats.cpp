#include "passes/narrow_floats.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "graph/transform.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "passes/choose_layouts.h"
#include "passes/fold_constants.h"
#include "passes/match.h"
#include "passes/moves.h"
#include "passes/operands.h"
#include "target/dot.h"
#include "target/gpu.h"

namespace burnish {
namespace {

bool has_tensor_cores(const Target& target) { return target.gpu && target.gpu->has_tensor_cores(); }

bool fits_in(DType half, const Tensor& weights) {
  return half == DType::bf16 || std::ranges::all_of(weights.elements<float>(),
                                                    [](float x) { return std::abs(x) <= 65504; });
}

bool gains(const Node& product, Value weights, DType half, const Target& target) {
  const Tensor* tensor = weights.graph->constant(weights.id);
  if (!tensor || tensor->dtype() != DType::f32 || !is_deep(product, weights.type())) return false;
  // Winograd saves more than a dot product does, and its transforms need the digits.
  if (!has_tensor_cores(target) && product.as<ops::Conv>() &&
      may_use_winograd(weights.type(), target))
    return false;
  return (half == DType::bf16 || target.gpu || widens_float16(target)) && fits_in(half, *tensor);
}

// A product whose second operand is computed, as either of an attention's is. With fewer rows than
// one mma has, its time goes to reading that, which rounding would only read once more.
bool gains_without_weights(const Node& product, const Values& inputs, DType half,
                           const Target& target) {
  constexpr int64_t least_rows = 16, least_depth = 8;
  const Value x = inputs[0], y = inputs[1];
  const Tensor* known = x.graph->constant(x.id);
  return has_tensor_cores(target) && product.as<ops::MatMul>() && x.dtype() == DType::f32 &&
         y.dtype() == DType::f32 && !y.graph->constant(y.id) && (!known || fits_in(half, *known)) &&
         x.dim(-2).typical() >= least_rows && x.dim(-1).typical() >= least_depth;
}

// Those of an attention, which never reach memory.
bool are_powers(Value x) {
  return function_of(x) == Fn::exp && function_of(x.operand(0)) == Fn::sub;
}

class Rounder {
 public:
  explicit Rounder(DType half) : half_(half) {}

  Value round(Value x) {
    if (const auto found = rounded_.find(x.id); found != rounded_.end()) return found->second;
    const auto* pad = x.made_by<ops::Pad>();
    Value result = pad ? add_op(*pad, {round(x.operand(0))}) : ops::cast(x, half_);
    if (x.graph->constant(x.id)) result = folded_if_known(result);
    return rounded_.emplace(x.id, result).first->second;
  }

  // Where it is computed, so that a product can still read it through the moves since.
  Value round_before_moves(Value x) {
    const Node* move = x.graph->producer(x.id);
    if (!move || !is_pure_move(*move)) return round(x);
    const std::shared_ptr<const Op> op = move->op;
    return x.graph->add_node(op, {round_before_moves(x.operand(0))}).at(0);
  }

 private:
  DType half_;
  std::map<ValueId, Value> rounded_;
};

}  // namespace

DType precision_for(const Graph& graph, const Target& target) {
  if (graph.precision() != DType::f32 || !has_tensor_cores(target)) return graph.precision();
  std::set<DType> types;
  for (const Node& node : graph.nodes())
    if (node.as<ops::Product>()) types.insert(graph.type(node.inputs[1]).dtype);
  return types.size() == 1 && is_half(*types.begin()) ? *types.begin() : DType::f32;
}

Graph narrow_floats(const Graph& graph, const Target& target) {
  const DType half = graph.precision();
  Rounder rounder(half);
  Graph narrowed =
      transform(graph, [&](const Node& node, const Values& inputs, Graph&) -> std::optional<Value> {
        if (!is_half(half) || !node.as<ops::Product>()) return std::nullopt;
        const bool keeps_first = has_tensor_cores(target) && are_powers(inputs[0]);
        if (gains_without_weights(node, inputs, half, target))
          return narrow_product(node,
                                keeps_first ? inputs[0] : rounder.round_before_moves(inputs[0]),
                                rounder.round_before_moves(inputs[1]), DType::f32, 1);
        if (!gains(node, inputs[1], half, target)) return std::nullopt;
        // Without tensor cores or a dot product, only the weights gain: there is half as much to
        // read.
        const bool has_dot = find_dot(target, half, half).has_value();
        const Value x = !keeps_first && (has_dot || has_tensor_cores(target))
                            ? rounder.round(inputs[0])
                            : inputs[0];
        return narrow_product(node, x, rounder.round(inputs[1]), DType::f32,
                              has_dot ? dot_terms(half) : 1);
      });
  if (!is_half(half) || !has_tensor_cores(target)) return narrowed;
  // Left just before their product, an attention's rounded values would cut its kernel in two.
  return hoist(narrowed, [&](const Node& node) {
    return (node.as<ops::Cast>() || is_pure_move(node)) &&
           narrowed.type(node.output()).dtype == half;
  });
}

}  // namespace burnish
