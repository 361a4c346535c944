#include "passes/fold_shuffles.h"

#include <algorithm>
#include <map>

#include "graph/known.h"
#include "graph/transform.h"
#include "ops/conv.h"
#include "ops/gather.h"
#include "ops/pad.h"
#include "ops/reshape.h"
#include "ops/transpose.h"
#include "passes/match.h"
#include "passes/moves.h"

namespace burnish {
namespace {

// Whether the order of the value's channels matters only to constant weights.
bool meets_only_weights(const Graph& graph, const Readers& readers, ValueId value) {
  return !is_output(graph, value) && std::ranges::all_of(readers[value], [&](const Node* reader) {
    if (const auto* pad = reader->as<ops::Pad>())
      return !graph.producer(value)->as<ops::Pad>() && pad->before[1] == 0 && pad->after[1] == 0 &&
             meets_only_weights(graph, readers, reader->output());
    const auto* conv = reader->as<ops::Conv>();
    return conv && conv->groups == 1 && graph.constant(reader->inputs[1]);
  });
}

// If `last` ends a shuffle, the place that each channel goes to.
std::optional<Tensor> as_shuffle(const Graph& graph, const Node& last) {
  const Node* middle = last.as<ops::Reshape>() ? graph.producer(last.inputs[0]) : nullptr;
  const Node* first =
      middle && middle->as<ops::Transpose>() ? graph.producer(middle->inputs[0]) : nullptr;
  if (!first || !first->as<ops::Reshape>()) return std::nullopt;
  const TensorType& type = graph.type(last.output());
  if (type != graph.type(first->inputs[0]) || type.rank() < 3 || !type.dim(1).is_constant())
    return std::nullopt;

  const std::vector<Var> axes = make_axes(type.shape);
  Indices from = to_indices(axes);
  for (const Node* move : {&last, middle, first}) from = indices_before(graph, *move, from);
  for (size_t axis = 0; axis < axes.size(); ++axis)
    if (axis != 1 && type.shape[axis] != 1 && from[axis] != axes[axis]) return std::nullopt;
  Tensor places(DType::i64, {type.dim(1).constant()});
  for (int64_t place = 0; place < places.size(); ++place) {
    const Index channel = substitute(from[1], {{axes[1], place}});
    if (!channel.is_constant()) return std::nullopt;
    places.elements<int64_t>()[channel.constant()] = place;
  }
  return places;
}

}  // namespace

Graph fold_shuffles(const Graph& graph) {
  const Readers readers(graph);
  std::map<ValueId, Tensor> unshuffled;  // The values that the new graph has in another order.
  return transform(
      graph, [&](const Node& node, Values& inputs, Graph& result) -> std::optional<Value> {
        if (const std::optional<Tensor> places = as_shuffle(graph, node);
            places && meets_only_weights(graph, readers, node.output())) {
          unshuffled.emplace(node.output(), *places);
          return inputs[0].operand(0).operand(0);
        }
        const auto found = inputs.empty() ? unshuffled.end() : unshuffled.find(node.inputs[0]);
        if (found == unshuffled.end()) return std::nullopt;
        if (node.as<ops::Pad>())
          unshuffled.emplace(node.output(), found->second);
        else
          inputs[1] = result.add_constant(
              *Known().tensor(ops::gather(inputs[1], result.add_constant(found->second), 1)));
        return std::nullopt;
      });
}

}  // namespace burnish
