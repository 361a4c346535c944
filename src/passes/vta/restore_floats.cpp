// Each integer value that counts steps gets a float twin, which takes its place where it is cast to
// float32. Whatever has another reader stays as well.
#include "passes/vta/restore_floats.h"

#include <cmath>
#include <map>

#include "graph/known.h"
#include "graph/transform.h"
#include "ops/elementwise.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/product.h"
#include "ops/quantize.h"
#include "passes/moves.h"
#include "support/elements.h"

namespace burnish::vta {
namespace {

class FloatRestorer {
 public:
  std::optional<Value> rewrite(const Node& node, const Values& inputs) {
    if (node.as<ops::Quantize>()) return quantize(inputs[0], inputs[1]);
    if (node.as<ops::Centre>()) return centre(inputs[0], inputs[1]);
    if (inputs.empty() || !twins_.contains(inputs[0].id)) return std::nullopt;

    const Twin first = twins_.at(inputs[0].id);
    if (const auto* cast = node.as<ops::Cast>())
      return cast->dtype == DType::f32 && first.zero == 0 ? std::optional(first.steps)
                                                          : std::nullopt;
    if (!(keeps_zero_point(node) || (first.zero == 0 && is_linear(node, inputs))))
      return std::nullopt;
    Values floats{first.steps};
    for (const Value other : std::span(inputs).subspan(1)) floats.push_back(as_floats(other));
    Graph& graph = *first.steps.graph;
    return with_twin(graph.add_node(node.op, inputs).at(0),
                     {graph.add_node(node.op, floats).at(0), first.zero});
  }

 private:
  // The integer is `steps + zero`, but for its rounding.
  struct Twin {
    Value steps;
    double zero;
  };

  static bool keeps_zero_point(const Node& node) {
    const auto* pool = node.as<ops::Pool>();
    const auto* pad = node.as<ops::Pad>();
    return is_pure_move(node) || (pool && pool->reducer == Reducer::max) ||
           (pad && pad->fill == -INFINITY);
  }

  static bool is_linear(const Node& node, const Values& inputs) {
    const auto* op = node.as<ops::Elementwise>();
    return inputs[0].dtype() == DType::i32 &&
           (moves_among_zeros(node) || node.as<ops::Product>() || (op && op->fn == Fn::add));
  }

  static Value clipped(Value steps, DType stored, double zero) {
    const double low = (stored == DType::i8 ? INT8_MIN : 0) - zero;
    return ops::elementwise(Fn::min, {ops::elementwise(Fn::max, {steps, ops::scalar(steps, low)}),
                                      ops::scalar(steps, low + UINT8_MAX)});
  }

  Value with_twin(Value integers, const Twin& twin) {
    twins_.emplace(integers.id, twin);
    return integers;
  }

  Value as_floats(Value x) const {
    const auto twin = twins_.find(x.id);
    return twin != twins_.end() ? twin->second.steps : ops::cast(x, DType::f32);
  }

  // If it is one known byte.
  std::optional<double> zero_of(Value zero_point) {
    const std::optional<Tensor> tensor = known_.tensor(zero_point);
    if (!tensor || tensor->size() != 1 || size_bytes(tensor->dtype()) != 1) return std::nullopt;
    return load_element(*tensor, 0);
  }

  std::optional<Value> quantize(Value steps, Value zero_point) {
    const std::optional<double> zero = zero_of(zero_point);
    if (!zero) return std::nullopt;
    steps = clipped(steps, zero_point.dtype(), *zero);
    return with_twin(add_op(ops::Quantize(), {steps, zero_point}), {steps, *zero});
  }

  std::optional<Value> centre(Value stored, Value zero_point) {
    const Value integers = ops::centre(stored, zero_point);
    const std::optional<double> zero = zero_of(zero_point);
    if (!zero || known_.tensor(stored)) return integers;
    const auto twin = twins_.find(stored.id);
    return with_twin(integers,
                     {twin != twins_.end() && twin->second.zero == *zero
                          ? twin->second.steps
                          : clipped(ops::cast(integers, DType::f32), stored.dtype(), *zero),
                      0});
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
