//   quantize((conv(x * a, w * b) + bias) / c)   ->   quantize((conv(x, w) + steps) * (a * b / c))
//
// x, w and the bias's steps are int32 here. narrow_integers.cpp chooses how they are stored.
#include "passes/integer_products.h"

#include <algorithm>
#include <cmath>

#include "graph/known.h"
#include "graph/transform.h"
#include "ops/elementwise.h"
#include "ops/product.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/match.h"
#include "passes/moves.h"
#include "passes/operands.h"

namespace burnish {
namespace {

// So many products of centred bytes cannot overflow an int32.
constexpr int64_t most_integer_terms = (int64_t{1} << 31) / (int64_t{255} * 255);

// float(steps) * scale
struct Scaled {
  Value steps;
  Value scale;

  Value real() const { return ops::mul(ops::cast(steps, DType::f32), scale); }
};

std::optional<Scaled> as_scaled(Value x) {
  if (function_of(x) != Fn::mul || x.dtype() != DType::f32 || x.operand(0).shape() != x.shape())
    return std::nullopt;
  const Value cast = x.operand(0);
  if (!cast.made_by<ops::Cast>() || cast.operand(0).dtype() != DType::i32) return std::nullopt;
  return Scaled{cast.operand(0), x.operand(1)};
}

// Dequantised bytes, which may since have been moved.
std::optional<Scaled> as_scaled_bytes(Value x) {
  if (const std::optional<Scaled> scaled = as_scaled(x)) {
    const Value steps = scaled->steps;
    const bool are_bytes =
        steps.made_by<ops::Centre>() && size_bytes(steps.operand(0).dtype()) == 1;
    return are_bytes ? scaled : std::nullopt;
  }
  const Node* move = x.graph->producer(x.id);
  if (!move || !moves_among_zeros(*move)) return std::nullopt;
  const std::optional<Scaled> before = as_scaled_bytes(x.operand(0));
  if (!before) return std::nullopt;
  const auto moved = [&](Value y) { return x.graph->add_node(move->op, {y}).at(0); };
  if (before->scale.type().size() == 1)
    return Scaled{moved(before->steps), ops::reshape(before->scale, {})};
  if (!move->as<ops::Transpose>()) return std::nullopt;
  const Shape shape = with_rank(before->scale.shape(), x.rank());
  return Scaled{moved(before->steps), moved(ops::reshape(before->scale, shape))};
}

class IntegerRewriter {
 public:
  std::optional<Value> multiply(const Node& product, const Values& inputs) {
    const std::optional<Scaled> x = as_scaled_bytes(inputs[0]), w = as_scaled_bytes(inputs[1]);
    if (!x || !w || x->scale.type().size() != 1) return std::nullopt;
    const std::optional<Value> weights = settled(w->steps);
    if (!weights) return std::nullopt;

    // The scale must be the same for all the terms of a sum.
    const Value scale = ops::reshape(w->scale, with_rank(w->scale.shape(), weights->rank()));
    if (terms_of_sum(product, scale.type()) != 1 ||
        !always_at_most(terms_of_sum(product, weights->type()), most_integer_terms))
      return std::nullopt;
    const Value sums = scale.graph->add_node(product.op, {x->steps, *weights}).at(0);
    sums_.insert(sums.id);
    return Scaled{sums, ops::mul(ops::reshape(x->scale, {}), beside_sums(product, scale))}.real();
  }

  // A quantiser gives a bias the scale of the sums, and other engines add it as an integer.
  std::optional<Value> add_bias(Value y, Value bias) {
    const std::optional<Scaled> sums = as_scaled(y);
    if (!sums || !sums_.contains(sums->steps.id)) return std::nullopt;
    const std::optional<Value> steps = settled(ops::div(bias, sums->scale));
    const auto is_whole = [](float x) {
      return std::abs(x) < 0x1p24F && std::abs(x - std::round(x)) <= 0x1p-21F * std::abs(x);
    };
    if (!steps || !std::ranges::all_of(floats_of(*steps), is_whole)) return std::nullopt;
    const Value whole = ops::cast(ops::elementwise(Fn::round, {*steps}), DType::i32);
    return Scaled{ops::add(sums->steps, whole), sums->scale}.real();
  }

  // Moves the division before a rounding into the scales before it.
  Value fold_division(Value steps) {
    const std::optional<Value> unit =
        function_of(steps) == Fn::div ? settled(steps.operand(1)) : std::nullopt;
    const auto is_ordinary = [](float x) { return x > 0x1p-60F && x < 0x1p60F; };
    if (!unit || steps.operand(0).shape() != steps.shape() ||
        !std::ranges::all_of(floats_of(*unit), is_ordinary))
      return steps;
    return divided(steps.operand(0), *unit, 4);
  }

 private:
  std::optional<Value> settled(Value x) {
    const std::optional<Tensor> tensor = known_.tensor(x);
    return tensor ? std::optional(x.graph->add_constant(*tensor)) : std::nullopt;
  }

  static std::span<const float> floats_of(Value constant) {
    return constant.graph->constant(constant.id)->elements<float>();
  }

  static Value divided(Value x, Value unit, int depth) {
    if (const std::optional<Scaled> scaled = as_scaled(x))
      return Scaled{scaled->steps, ops::div(scaled->scale, unit)}.real();
    const std::optional<Fn> fn = depth > 0 ? function_of(x) : std::nullopt;
    const auto operand = [&](int i) { return divided(x.operand(i), unit, depth - 1); };
    if (fn == Fn::min || fn == Fn::max) return ops::elementwise(*fn, {operand(0), operand(1)});
    for (const int side : {0, 1})
      if (const auto scaled = fn == Fn::add ? as_scaled(x.operand(side)) : std::nullopt)
        return ops::elementwise(Fn::fma, {ops::cast(scaled->steps, DType::f32),
                                          ops::div(scaled->scale, unit), operand(1 - side)});
    return ops::div(x, unit);
  }

  Known known_;
  std::set<ValueId> sums_;
};

}  // namespace

Graph integer_products(const Graph& graph) {
  IntegerRewriter rewriter;
  return transform(graph, [&](const Node& node, Values& inputs, Graph&) -> std::optional<Value> {
    if (node.as<ops::Product>()) return rewriter.multiply(node, inputs);
    if (node.as<ops::Quantize>()) inputs[0] = rewriter.fold_division(inputs[0]);
    if (function_of(&node) != Fn::add) return std::nullopt;
    const std::optional<Value> sum = rewriter.add_bias(inputs[0], inputs[1]);
    return sum ? sum : rewriter.add_bias(inputs[1], inputs[0]);
  });
}

}  // namespace burnish
