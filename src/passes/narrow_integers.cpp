// A quantised value is stored as its readers want it:
//
//   bytes    for a dot product of bytes. They keep a zero point, whose share of each sum is known
//            from the weights, and is taken off afterwards.
//   int16    centred, for any other product. Weights with a zero point of their own need it too.
//   floats   for all else. They hold the steps exactly, and so do the short sums of a depthwise
//            window, which then needs no conversion before it or after it.
//
// The results are the same in all three.
#include "passes/narrow_integers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "graph/transform.h"
#include "ops/bitcast.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/product.h"
#include "ops/quantize.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "passes/fold_constants.h"
#include "passes/moves.h"
#include "passes/operands.h"
#include "support/elements.h"
#include "target/dot.h"

namespace burnish {
namespace {

constexpr int64_t largest_step = 255;
constexpr double largest_exact_float = 0x1p24;

constexpr double rounder_bits = std::bit_cast<int32_t>(static_cast<float>(float32_rounder));

struct Origin {
  const Node* centre;
  bool is_padded;
};

// The centred bytes that `value` was moved from.
std::optional<Origin> find_origin(const Graph& graph, ValueId value) {
  const Node* node = graph.producer(value);
  bool is_padded = false;
  for (; node && moves_among_zeros(*node); node = graph.producer(node->inputs[0]))
    is_padded = is_padded || node->as<ops::Pad>() != nullptr;
  if (!node || !node->as<ops::Centre>() || size_bytes(graph.type(node->inputs[0]).dtype) != 1)
    return std::nullopt;
  return Origin{node, is_padded};
}

double largest_sum(const Node& product, const TensorType& type, const Tensor& weights) {
  const auto [low, high] = std::ranges::minmax(weights.elements<int32_t>());
  return static_cast<double>(terms_of_sum(product, type).constant() * largest_step *
                             std::max(-low, high));
}

// What the first operand of an int32 product had best be.
std::optional<DType> choose_type(const Graph& graph, const Node& product, const Target& target) {
  const std::optional<Origin> origin = find_origin(graph, product.inputs[0]);
  const Tensor* weights = graph.constant(product.inputs[1]);
  if (!origin || (!weights && !find_origin(graph, product.inputs[1]))) return std::nullopt;
  if (!weights || weights->size() == 0) return DType::i16;
  const auto [low, high] = std::ranges::minmax(weights->elements<int32_t>());
  if (low < -largest_step || high > largest_step) return std::nullopt;

  const TensorType& type = graph.type(product.inputs[1]);
  if (!is_deep(product, type) && largest_sum(product, type, *weights) <= largest_exact_float)
    return DType::f32;
  const ValueId zero_point = origin->centre->inputs[1];
  if (low >= INT8_MIN && high <= INT8_MAX && graph.type(zero_point).size() == 1 &&
      (graph.constant(zero_point) || !origin->is_padded))
    for (const DType bytes : {DType::u8, DType::i8})
      if (find_dot(target, bytes, DType::i8)) return bytes;
  return DType::i16;
}

double lowest(DType type) {
  return is_signed_integer(type) ? -std::exp2(8 * size_bytes(type) - 1) : 0;
}

// A scalar would be written into the code, and so reach the key of a tuning record.
Value parameter_of(Value x, Value parameter) {
  const bool is_scalar = parameter.rank() == 0;
  return folded_if_known(is_scalar ? ops::reshape(parameter, Shape(x.rank(), 1)) : parameter);
}

// As single instructions, which take a NaN to `low`.
Value clamped(Value x, Value low, Value high) {
  x = ops::elementwise(Fn::select, {ops::elementwise(Fn::less, {low, x}), x, low});
  return ops::elementwise(Fn::select, {ops::elementwise(Fn::less, {x, high}), x, high});
}

// Of a float to which float32_rounder has been added. A cast would spend more on its bounds.
Value integer_in(Value rounded) {
  const Value bits = ops::bitcast(rounded, DType::i32);
  return ops::sub(bits, ops::scalar(bits, rounder_bits));
}

bool are_equal(Value a, Value b) {
  const Tensor *first = a.graph->constant(a.id), *second = b.graph->constant(b.id);
  return a == b || (first && second && a.type() == b.type() &&
                    std::ranges::equal(first->bytes(), second->bytes()));
}

class IntegerNarrower {
 public:
  IntegerNarrower(const Graph& graph, const Target& target) : graph_(graph), target_(target) {
    for (const Node& node : graph.nodes()) {
      const std::optional<DType> type =
          node.as<ops::Product>() ? choose_type(graph, node, target) : std::nullopt;
      if (!type) continue;
      product_types_.emplace(&node, *type);
      for (const ValueId input : node.inputs)
        if (const auto origin = find_origin(graph, input); origin && type != DType::f32)
          if (DType& stored = stored_types_.emplace(origin->centre, *type).first->second;
              stored != type)
            stored = DType::i16;
    }
  }

  std::optional<Value> rewrite(const Node& node, const Values& inputs) {
    if (node.as<ops::Quantize>() && size_bytes(inputs[1].dtype()) <= 2)
      return quantize(inputs[0], inputs[1]);
    if (node.as<ops::Centre>()) return centre(node, inputs[0], inputs[1]);
    if (product_types_.contains(&node)) return multiply(node, inputs[0], inputs[1]);
    if (inputs.empty() || !floats_.contains(inputs[0].id)) return std::nullopt;

    const Value real = floats_.at(inputs[0].id);
    if (node.as<ops::Cast>() && graph_.type(node.output()).dtype == DType::f32) return real;
    const auto* op = node.as<ops::Elementwise>();
    if (!op || op->fn != Fn::add || !real.graph->constant(inputs[1].id)) return std::nullopt;
    return with_floats(ops::add(inputs[0], inputs[1]),
                       ops::add(real, folded_if_known(ops::cast(inputs[1], DType::f32))));
  }

 private:
  // An integer is `stored - zero`.
  struct Narrow {
    Value stored;
    Value zero;  // int32.
  };

  struct Steps {
    Value steps;
    Value zero_point;
  };

  Value with_floats(Value integers, Value floats) {
    floats_.emplace(integers.id, floats);
    return integers;
  }

  Value quantize(Value x, Value zero_point) {
    const DType type = zero_point.dtype();
    const Value zero = ops::cast(zero_point, DType::f32);
    Value low = ops::sub(ops::scalar(x, lowest(type)), zero),
          high = ops::add(low, ops::scalar(x, std::exp2(8 * size_bytes(type)) - 1));
    // A ReLU or a clip only moves the bounds.
    while (const auto* op = x.made_by<ops::Elementwise>()) {
      if ((op->fn != Fn::max && op->fn != Fn::min) || !x.graph->constant(x.operand(1).id) ||
          x.operand(0).shape() != x.shape())
        break;
      const Value bound = clamped(x.operand(1), low, high);
      (op->fn == Fn::max ? low : high) = bound;
      x = x.operand(0);
    }
    x = clamped(x, parameter_of(x, low), parameter_of(x, high));
    const Value rounded = ops::add(x, ops::scalar(x, float32_rounder));
    const Value steps =
        with_floats(integer_in(rounded), ops::sub(rounded, ops::scalar(x, float32_rounder)));
    const Value stored =
        ops::cast(ops::add(steps, parameter_of(x, ops::cast(zero_point, DType::i32))), type);
    steps_.emplace(stored.id, Steps{steps, zero_point});
    return stored;
  }

  Value centre(const Node& node, Value stored, Value zero_point) {
    const auto made = steps_.find(stored.id);
    const Value steps = made != steps_.end() && are_equal(made->second.zero_point, zero_point)
                            ? made->second.steps
                            : ops::centre(stored, parameter_of(stored, zero_point));
    const auto wanted = stored_types_.find(&node);
    if (wanted == stored_types_.end()) return steps;

    const DType type = wanted->second;
    Narrow narrow{ops::cast(steps, type), ops::scalar(steps, 0)};
    if (type != DType::i16) {
      const Value shift = ops::scalar(steps, lowest(type) - lowest(stored.dtype()));
      const Value zero = ops::add(ops::cast(ops::reshape(zero_point, {}), DType::i32), shift);
      narrow.zero = parameter_of(steps, zero);
      narrow.stored = ops::cast(ops::add(steps, narrow.zero), type);
    }
    // Its other readers share what is stored for the products.
    const Value again = ops::centre(narrow.stored, folded_if_known(ops::cast(narrow.zero, type)));
    narrows_.emplace(again.id, narrow);
    return again;
  }

  Value as_floats(Value x) {
    if (const auto found = floats_.find(x.id); found != floats_.end()) return found->second;
    const Node* move = x.graph->producer(x.id);
    if (!move || !moves_among_zeros(*move)) return ops::cast(x, DType::f32);
    return x.graph->add_node(move->op, {as_floats(x.operand(0))}).at(0);
  }

  Narrow as_narrow(Value x) {
    if (const auto found = narrows_.find(x.id); found != narrows_.end()) return found->second;
    const auto [before, zero] = as_narrow(x.operand(0));
    const auto* pad = x.made_by<ops::Pad>();
    const Value moved = pad ? ops::pad(before, pad->before, pad->after, pad->mode,
                                       load_element(*x.graph->constant(zero.id), 0))
                            : x.graph->add_node(x.graph->producer(x.id)->op, {before}).at(0);
    return narrows_.emplace(x.id, Narrow{moved, zero}).first->second;
  }

  Value multiply(const Node& product, Value x, Value w) {
    if (product_types_.at(&product) == DType::f32) {
      const Value weights = folded_if_known(ops::cast(w, DType::f32));
      const Value sums = x.graph->add_node(product.op, {as_floats(x), weights}).at(0);
      const bool is_small =
          largest_sum(product, w.type(), *w.graph->constant(w.id)) < float32_rounder / 3;
      return with_floats(is_small ? integer_in(ops::add(sums, ops::scalar(sums, float32_rounder)))
                                  : ops::cast(sums, DType::i32),
                         sums);
    }
    const auto [stored, zero] = as_narrow(x);
    const bool are_bytes = stored.dtype() != DType::i16;
    const DType type = are_bytes ? DType::i8 : DType::i16;
    const Value weights =
        w.graph->constant(w.id) ? folded_if_known(ops::cast(w, type)) : as_narrow(w).stored;
    const int64_t terms = find_dot(target_, stored.dtype(), type) ? dot_terms(type) : 1;
    const Value sums = narrow_product(product, stored, weights, DType::i32, terms);
    if (!are_bytes) return sums;

    const Value totals =
        beside_sums(product, ops::reduce(w, Reducer::sum, axes_of_sum(product, w.type())));
    return ops::sub(sums,
                    folded_if_known(ops::mul(folded_if_known(totals), ops::reshape(zero, {}))));
  }

  const Graph& graph_;
  const Target& target_;
  std::map<const Node*, DType> product_types_;
  std::map<const Node*, DType> stored_types_;  // By Centre.

  // Other forms of the new graph's integers. Those that nothing comes to read are dead.
  std::map<ValueId, Steps> steps_;
  std::map<ValueId, Value> floats_;
  std::map<ValueId, Narrow> narrows_;
};

}  // namespace

Graph narrow_integers(const Graph& graph, const Target& target) {
  IntegerNarrower narrower(graph, target);
  return transform(graph, [&](const Node& node, const Values& inputs, Graph&) {
    return narrower.rewrite(node, inputs);
  });
}

}  // namespace burnish
