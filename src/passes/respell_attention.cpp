#include "passes/respell_attention.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "graph/transform.h"
#include "ops/broadcast.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "passes/find_attention.h"
#include "passes/moves.h"

namespace burnish {
namespace {

using Step = AttentionNodes::Step;

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Shape with_matrix(Shape batch, const Index& rows, const Index& columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

struct Scale {
  size_t input;  // That is scaled.
  double factor;
};

// An extreme factor stays where it is: it may be what keeps a product within range.
std::optional<Scale> as_scale(const Graph& graph, const Node& node) {
  const auto* op = node.as<ops::Elementwise>();
  if (!op || (op->fn != Fn::mul && op->fn != Fn::div)) return std::nullopt;
  const size_t input = op->fn == Fn::mul && graph.constant(node.inputs[0]) ? 1 : 0;
  const Tensor* number = graph.constant(node.inputs[1 - input]);
  if (!number || number->dtype() != DType::f32 || number->size() != 1 ||
      graph.type(node.inputs[input]) != graph.type(node.output()))
    return std::nullopt;
  const double given = number->elements<float>()[0], factor = op->fn == Fn::mul ? given : 1 / given;
  constexpr double most_bits = 12;
  return std::abs(std::log2(std::abs(factor))) <= most_bits ? std::optional(Scale{input, factor})
                                                            : std::nullopt;
}

// `x` without the scales among the moves that made it. They go into `factor`.
Value unscaled(Value x, double& factor) {
  Graph& graph = *x.graph;
  std::vector<const Node*> moves;
  for (const Node* node = graph.producer(x.id); node; node = graph.producer(x.id)) {
    const std::optional<Scale> scale = as_scale(graph, *node);
    if (!scale && !is_pure_move(*node)) break;
    if (scale)
      factor *= scale->factor;
    else
      moves.push_back(node);
    x.id = node->inputs[scale ? scale->input : 0];
  }
  for (auto move = moves.rbegin(); move != moves.rend(); ++move)
    x = graph.add_node((*move)->op, {x}).at(0);
  return x;
}

// Every operand is reshaped to the most finely divided of the batches that the scores pass through.
// Splitting an axis keeps addresses linear, where merging two may not.
class Speller {
 public:
  Speller(const Graph& old, const std::map<ValueId, Value>& moved, const AttentionNodes& nodes)
      : old_(old), moved_(moved), nodes_(nodes), shape_(old.type(nodes.scores->output()).shape) {
    batch_ = batch_of(shape_);
    for (const auto* steps : {&nodes.edits, &nodes.selects})
      for (const Step& step : *steps)
        if (const auto* reshape = step.node->as<ops::Reshape>();
            reshape && reshape->shape.size() > batch_.size() + 2)
          batch_ = batch_of(reshape->shape);
  }

  Value spell() && {
    double factor = 1;
    const Value q = lift(unscaled(moved_.at(nodes_.scores->inputs[0]), factor));
    const Value k = lift(unscaled(moved_.at(nodes_.scores->inputs[1]), factor));
    const std::vector<Edit> edits = prepare(nodes_.edits, &factor);
    const std::vector<Edit> selects = prepare(nodes_.selects, nullptr);
    const Value v = lift(fit(moved_.at(nodes_.mix->inputs[1]), -2, shape_.back()));

    q.graph->set_origin(nodes_.scores->origin);
    Value s = ops::matmul(q, k);
    s = apply(edits, factor == 1 ? s : ops::mul(s, ops::scalar(s, factor)));
    q.graph->set_origin(nodes_.mix->origin);
    const std::vector last{s.rank() - 1};
    const Value p = ops::elementwise(Fn::exp, {ops::sub(s, ops::reduce(s, Reducer::max, last))});
    const Value l = ops::reduce(p, Reducer::sum, last);
    Value y = ops::matmul(p, v);
    // A sum is at least 1, unless there are no keys. Then the result is 0, and not 0 / 0.
    y = ops::div(
        y, always_at_most(1, s.dim(-1))
               ? l
               : ops::elementwise(Fn::max, {ops::broadcast(l, y.shape()), ops::scalar(l, 1)}));
    if (nodes_.drops_nans) {
      // A row has a NaN only if its sum is one. The broadcast keeps the test in y's kernel.
      const Value zero = ops::scalar(y, 0);
      const Value is_sound = ops::elementwise(Fn::less, {zero, ops::broadcast(l, y.shape())});
      y = ops::elementwise(Fn::select, {is_sound, y, zero});
    }
    return ops::reshape(apply(selects, y), old_.type(nodes_.mix->output()).shape);
  }

 private:
  // An elementwise operator and its inputs, with a gap for the one that it edits.
  struct Edit {
    std::shared_ptr<const Op> op;
    std::vector<std::optional<Value>> inputs;
  };

  // The scales that come first go into `factor`, if there is one.
  std::vector<Edit> prepare(const std::vector<Step>& steps, double* factor) {
    std::vector<Edit> edits;
    for (const auto& [node, from] : steps) {
      const std::optional<Scale> scale = as_scale(old_, *node);
      if (const auto* reshape = node->as<ops::Reshape>()) {
        shape_ = with_matrix(batch_of(reshape->shape), shape_.end()[-2], shape_.back());
      } else if (scale && factor && edits.empty()) {
        *factor *= scale->factor;
      } else {
        Edit& edit = edits.emplace_back(Edit{node->op});
        for (const ValueId input : node->inputs)
          edit.inputs.push_back(input == from ? std::nullopt
                                              : std::optional(lift_mask(moved_.at(input))));
      }
    }
    return edits;
  }

  static Value apply(const std::vector<Edit>& edits, Value x) {
    for (const Edit& edit : edits) {
      Values inputs;
      for (const std::optional<Value>& input : edit.inputs) inputs.push_back(input.value_or(x));
      x = x.graph->add_node(edit.op, inputs).at(0);
    }
    return x;
  }

  // Gives a dimension the form of `size`, to which the model already requires it to be equal.
  static Value fit(Value x, int axis, const Index& size) {
    if (x.rank() < -axis || x.dim(axis) == 1 || x.dim(axis) == size) return x;
    return ops::slice(x, x.rank() + axis, 0, size);
  }

  Value lift_mask(Value x) const {
    return lift(fit(fit(x, -1, shape_.back()), -2, shape_.end()[-2]));
  }

  // From the present batch to the chosen one.
  Value lift(Value x) const {
    for (int axis = -x.rank(); axis < -2; ++axis) x = fit(x, axis, shape_.end()[axis]);
    if (batch_of(shape_) == batch_ || x.shape().empty()) return x;
    x = ops::broadcast(x, with_matrix(batch_of(shape_), 1, 1));
    return ops::reshape(x, with_matrix(batch_, x.dim(-2), x.dim(-1)));
  }

  const Graph& old_;
  const std::map<ValueId, Value>& moved_;
  const AttentionNodes& nodes_;
  Shape shape_;  // Of the scores in the model, at the step that has been reached.
  Shape batch_;
};

}  // namespace

Graph respell_attention(const Graph& graph) {
  const Readers readers(graph);
  std::map<const Node*, AttentionNodes> by_mix;
  for (const Node& node : graph.nodes())
    if (const std::optional<AttentionNodes> found = find_attention(graph, readers, node);
        found && !by_mix.contains(&node))
      by_mix.emplace(found->mix, *found);

  std::map<ValueId, Value> moved;
  return transform(graph,
                   [&](const Node& node, const Values& inputs, Graph&) -> std::optional<Value> {
                     for (size_t i = 0; i < inputs.size(); ++i)
                       moved.emplace(node.inputs[i], inputs[i]);
                     const auto found = by_mix.find(&node);
                     if (found == by_mix.end()) return std::nullopt;
                     return Speller(graph, moved, found->second).spell();
                   });
}

}  // namespace burnish
