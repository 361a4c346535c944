// Each integer value that counts steps gets a float twin, which is the same but for rounding. The
// twin takes its place where it is cast to float32, and is rounded anew where it is stored as
// bytes. The integer arithmetic is then dead, unless something else reads it.
#include "passes/vta/restore_floats.h"

#include <map>

#include "graph/known.h"
#include "graph/transform.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/product.h"
#include "ops/quantize.h"
#include "passes/match.h"
#include "passes/moves.h"
#include "passes/vta/ranges.h"
#include "support/elements.h"

namespace burnish::vta {
namespace {

// What lies under these functions, each of which is the first operand of the one before.
std::optional<Value> beneath(Value x, std::initializer_list<Fn> functions) {
  for (const Fn fn : functions) {
    if (function_of(x) != fn) return std::nullopt;
    x = x.operand(0);
  }
  return x;
}

// TFLite rounds its ties away from zero, before the operator that would take them to even.
Value unrounded(Value steps) {
  if (function_of(steps) != Fn::select) return steps;
  const std::optional<Value> signed_steps = beneath(steps.operand(0), {Fn::less});
  const bool rounds = signed_steps && beneath(steps.operand(1), {Fn::neg}) == steps.operand(2) &&
                      beneath(steps.operand(2), {Fn::floor, Fn::add, Fn::abs}) == signed_steps;
  return rounds ? *signed_steps : steps;
}

ValueRange range_of_byte(DType type) {
  return type == DType::i8 ? ValueRange{INT8_MIN, INT8_MAX} : ValueRange{0, UINT8_MAX};
}

class FloatRestorer {
 public:
  std::optional<Value> rewrite(const Node& node, const Values& inputs) {
    if (node.as<ops::Quantize>()) return quantize(inputs[0], inputs[1]);
    if (node.as<ops::Centre>()) return centre(inputs[0], inputs[1]);
    if (inputs.empty() || !twins_.contains(inputs[0].id)) return std::nullopt;
    if (const auto* cast = node.as<ops::Cast>()) return convert(inputs[0], cast->dtype);
    const std::optional<Twin> twin = follow(node, inputs);
    if (!twin) return std::nullopt;
    return with_twin(inputs[0].graph->add_node(node.op, inputs).at(0), *twin);
  }

 private:
  // The integer is `steps + zero`, and within `range`.
  struct Twin {
    Value steps;
    double zero = 0;
    ValueRange range;

    Twin clipped(Fn fn, double bound) const {
      Twin next = *this;
      // What only keeps an int32 from overflowing is not needed.
      if (std::abs(bound) >= 0x1p24 || (fn == Fn::max ? bound <= range.low : bound >= range.high))
        return next;
      next.steps = ops::elementwise(fn, {steps, ops::scalar(steps, bound - zero)});
      (fn == Fn::max ? next.range.low : next.range.high) = bound;
      return next;
    }

    Twin saturated(DType byte) const {
      return clipped(Fn::max, range_of_byte(byte).low).clipped(Fn::min, range_of_byte(byte).high);
    }
  };

  Value with_twin(Value integers, const Twin& twin) {
    twins_.emplace(integers.id, twin);
    return integers;
  }

  Value as_floats(Value x) const {
    const auto found = twins_.find(x.id);
    if (found == twins_.end()) return ops::cast(x, DType::f32);
    const auto& [steps, zero, range] = found->second;
    return zero == 0 ? steps : ops::add(steps, ops::scalar(steps, zero));
  }

  std::optional<double> one_number(Value x) {
    const std::optional<Tensor> tensor = x.type().size() == 1 ? known_.tensor(x) : std::nullopt;
    return tensor ? std::optional(load_element(*tensor, 0)) : std::nullopt;
  }

  Value as_bytes(const Twin& twin, DType type) {
    const Tensor zero_point(type, {});
    store_element(zero_point, 0, twin.zero);
    return with_twin(
        add_op(ops::Quantize(), {twin.steps, twin.steps.graph->add_constant(zero_point)}), twin);
  }

  std::optional<Value> quantize(Value steps, Value zero_point) {
    const DType type = zero_point.dtype();
    const std::optional<double> zero = one_number(zero_point);
    if (!zero || size_bytes(type) != 1 || known_.tensor(steps)) return std::nullopt;
    return as_bytes(Twin{unrounded(steps), *zero}.saturated(type), type);
  }

  Value centre(Value stored, Value zero_point) {
    const Value integers = ops::centre(stored, zero_point);
    const std::optional<double> zero = one_number(zero_point);
    if (!zero || size_bytes(stored.dtype()) != 1 || known_.tensor(stored)) return integers;
    const auto found = twins_.find(stored.id);
    const Twin twin = found != twins_.end()
                          ? found->second
                          : Twin{ops::cast(integers, DType::f32), *zero}.saturated(stored.dtype());
    return with_twin(integers, {twin.steps, twin.zero - *zero});
  }

  std::optional<Value> convert(Value x, DType type) {
    if (type == DType::f32) return as_floats(x);
    const Twin& twin = twins_.at(x.id);
    if (type == DType::i32) return with_twin(ops::cast(x, type), twin);
    const auto [low, high] = range_of_byte(type);
    const bool fits = (type == DType::i8 || type == DType::u8) &&
                      std::min(twin.range.low, twin.zero) >= low &&
                      std::max(twin.range.high, twin.zero) <= high;
    return fits ? std::optional(as_bytes(twin, type)) : std::nullopt;
  }

  std::optional<Twin> follow(const Node& node, const Values& inputs) {
    Twin twin = twins_.at(inputs[0].id);
    Graph& graph = *twin.steps.graph;
    const auto* pool = node.as<ops::Pool>();
    if (is_pure_move(node) || (pool && pool->reducer == Reducer::max))
      return Twin{graph.add_node(node.op, {twin.steps}).at(0), twin.zero, twin.range};
    if (const auto* pad = node.as<ops::Pad>())
      return Twin{ops::pad(twin.steps, pad->before, pad->after, pad->mode, pad->fill - twin.zero),
                  twin.zero};

    const auto* op = node.as<ops::Elementwise>();
    if (!node.as<ops::Product>() && (!op || inputs.size() != 2)) return std::nullopt;
    const std::optional<double> number =
        op && inputs[1].rank() <= inputs[0].rank() ? one_number(inputs[1]) : std::nullopt;
    if (number && (op->fn == Fn::min || op->fn == Fn::max)) return twin.clipped(op->fn, *number);
    if (inputs[0].dtype() != DType::i32) return std::nullopt;
    if (number && op->fn == Fn::add) return Twin{twin.steps, twin.zero + *number};
    if (op && op->fn == Fn::shift_right) return rescaled(inputs[0], inputs[1]);

    const Values floats{as_floats(inputs[0]), as_floats(inputs[1])};
    switch (op ? op->fn : Fn::mul) {
      case Fn::mul_fraction:
        return Twin{ops::mul(floats[0], ops::mul(floats[1], ops::scalar(floats[1], 0x1p-31)))};
      case Fn::add:
      case Fn::sub:
      case Fn::mul:
      case Fn::min:
      case Fn::max: return Twin{graph.add_node(node.op, floats).at(0)};
      default: return std::nullopt;
    }
  }

  // TFLite's: a product with a fraction, two terms that make the shift round, and the shift.
  std::optional<Twin> rescaled(Value x, Value places) const {
    const std::optional<Value> product = beneath(x, {Fn::sub, Fn::add});
    if (!product || function_of(*product) != Fn::mul_fraction) return std::nullopt;
    const Value power = ops::elementwise(Fn::shift_left, {ops::scalar(places, 1), places});
    return Twin{ops::div(as_floats(*product), ops::cast(power, DType::f32))};
  }

  Known known_;
  std::map<ValueId, Twin> twins_;
};

}  // namespace

Graph restore_floats(const Graph& graph) {
  FloatRestorer restorer;
  return remove_dead_nodes(transform(graph, [&](const Node& node, const Values& inputs, Graph&) {
    return restorer.rewrite(node, inputs);
  }));
}

}  // namespace burnish::vta
