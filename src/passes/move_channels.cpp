// A front end wraps each layer of such a model in two transposes. Most operators between the layers
// do not care where the channels are, once their axes are renumbered, so they can be wrapped in the
// same way. The transposes of neighbours then cancel, and what is left is the graph that the model
// would have given with its channels first, and a transpose at either end.
//
// A node is wrapped if it lies on a way from one layer to another, if it reads nothing but what
// comes from layers, or if it pads the input of a layer. The way into a matrix product is none of
// these, so a transformer behind a convolution keeps its layout.
#include "passes/move_channels.h"

#include <algorithm>
#include <map>

#include "graph/transform.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/pad.h"
#include "ops/reduce.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "passes/fold_constants.h"
#include "passes/moves.h"

namespace burnish {
namespace {

using ops::ChannelMove;

ChannelMove move_of(const Node& node) {
  const auto* transpose = node.as<ops::Transpose>();
  return transpose ? transpose->channel_move : ChannelMove::none;
}

// Where an axis goes when the last one becomes the second.
int moved_axis(int axis, int rank) { return axis == 0 ? 0 : (axis == rank - 1 ? 1 : axis + 1); }

// The same, of a list with an entry for each axis.
Indices moved(Indices list) {
  if (list.size() > 2) std::rotate(list.begin() + 1, list.end() - 1, list.end());
  return list;
}

Shape without_ones(Shape shape) {
  std::erase(shape, Index(1));
  return shape;
}

// Whether moving the channels leaves the elements in their order.
bool moves_freely(const Shape& shape) {
  return shape.size() < 3 || shape.back() == 1 ||
         std::all_of(
             shape.begin() + 1, shape.end() - 1, [](const Index& size) { return size == 1; });
}

// A gather's positions are no image.
std::span<const ValueId> images_of(const Node& node) {
  return std::span(node.inputs).first(node.as<ops::Gather>() ? 1 : node.inputs.size());
}

bool can_wrap(const Graph& graph, const Node& node) {
  if (node.outputs.size() != 1 || node.inputs.empty()) return false;
  const Shape &in = graph.type(node.inputs[0]).shape, &out = graph.type(node.output()).shape;
  // Of the others that keep the batch and the channels, those to three axes make tokens.
  if (node.as<ops::Reshape>())
    return in.size() > 1 && out.size() > 1 && in.front() == out.front() &&
           in.back() == out.back() &&
           (without_ones(in) == without_ones(out) || std::min(in.size(), out.size()) > 3);
  if (out.size() < 3) return false;
  if (node.as<ops::Gather>()) return graph.type(node.inputs[1]).rank() == 1;
  // The position of an extreme among several axes depends on their order.
  if (const auto* reduce = node.as<ops::Reduce>())
    return reduce->reducer < Reducer::first_max || reduce->axes.size() == 1;
  return node.op->pattern() == Pattern::elementwise || node.as<ops::Broadcast>() ||
         node.as<ops::Pad>() || node.as<ops::Concat>() || node.as<ops::Slice>();
}

std::set<const Node*> choose_nodes(const Graph& graph) {
  std::vector<bool> follows_layer(graph.value_count()), leads_to_layer(graph.value_count());
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node)
    if (move_of(*node) == ChannelMove::to_first ||
        (can_wrap(graph, *node) && leads_to_layer[node->output()]))
      for (const ValueId input : images_of(*node)) leads_to_layer[input] = true;

  std::set<const Node*> chosen;
  const auto follows = [&](ValueId value) -> bool { return follows_layer[value]; };
  const auto is_ready = [&](ValueId value) {
    return follows(value) || graph.constant(value) || moves_freely(graph.type(value).shape);
  };
  for (const Node& node : graph.nodes()) {
    if (move_of(node) == ChannelMove::to_last) follows_layer[node.output()] = true;
    if (!can_wrap(graph, node)) continue;
    const std::span images = images_of(node);
    const bool leads = leads_to_layer[node.output()];
    if (std::ranges::any_of(images, follows) ? leads || std::ranges::all_of(images, is_ready)
                                             : leads && node.as<ops::Pad>()) {
      chosen.insert(&node);
      follows_layer[node.output()] = true;
    }
  }
  return chosen;
}

class Mover {
 public:
  // `x` with its channels first, as an operand that broadcasts to this rank.
  Value to_first(Value x, int rank) {
    if (x.rank() < rank && x.type().size() == 1) return x;
    const auto key = std::pair(x.id, rank);
    if (!firsts_.contains(key)) firsts_.emplace(key, make_first(x, rank));
    return firsts_.at(key);
  }

  // What stands for `x` where its reader wants the channels last. It is dead if none does.
  Value to_last(Value x) {
    Shape shape = x.shape();
    if (x.rank() > 2) std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
    const Value last = moves_freely(shape) ? ops::reshape(x, shape) : ops::channels_last(x);
    firsts_.emplace(std::pair(last.id, x.rank()), x);
    return last;
  }

  // `shape` is that of its result.
  Value wrap(const Node& node, Values inputs, const Shape& shape) {
    if (node.as<ops::Reshape>())
      return to_last(ops::reshape(to_first(inputs[0], inputs[0].rank()), moved(shape)));
    for (Value& image : std::span(inputs).first(images_of(node).size()))
      image = to_first(image, static_cast<int>(shape.size()));
    return to_last(renumbered(node, inputs, shape));
  }

 private:
  static Value make_first(Value x, int rank) {
    const Shape shape = with_rank(x.shape(), rank);
    const Value first = moves_freely(shape) ? ops::reshape(x, moved(shape))
                                            : ops::channels_first(ops::reshape(x, shape));
    return x.graph->constant(x.id) ? folded_if_known(first) : first;
  }

  static Value renumbered(const Node& node, const Values& inputs, const Shape& shape) {
    const auto rank = static_cast<int>(shape.size());
    if (const auto* pad = node.as<ops::Pad>())
      return ops::pad(inputs[0], moved(pad->before), moved(pad->after), pad->mode, pad->fill);
    if (node.as<ops::Broadcast>()) return ops::broadcast(inputs[0], moved(shape));
    if (const auto* concat = node.as<ops::Concat>())
      return ops::concat(inputs, moved_axis(concat->axis, rank));
    if (const auto* slice = node.as<ops::Slice>())
      return ops::slice(inputs[0], moved_axis(slice->axis, rank), slice->start, slice->count,
                        slice->step);
    if (const auto* gather = node.as<ops::Gather>())
      return ops::gather(inputs[0], inputs[1], moved_axis(gather->axis, rank));
    if (const auto* reduce = node.as<ops::Reduce>()) {
      std::vector<int> axes = reduce->axes;
      for (int& axis : axes) axis = moved_axis(axis, rank);
      return ops::reduce(inputs[0], reduce->reducer, axes);
    }
    return inputs[0].graph->add_node(node.op, inputs).at(0);
  }

  std::map<std::pair<ValueId, int>, Value> firsts_;
};

}  // namespace

Graph move_channels(const Graph& graph) {
  const std::set<const Node*> chosen = choose_nodes(graph);
  Mover mover;
  return transform(graph,
                   [&](const Node& node, const Values& inputs, Graph&) -> std::optional<Value> {
                     if (move_of(node) == ChannelMove::to_first)
                       return mover.to_first(inputs[0], inputs[0].rank());
                     if (move_of(node) == ChannelMove::to_last) return mover.to_last(inputs[0]);
                     if (!chosen.contains(&node)) return std::nullopt;
                     return mover.wrap(node, inputs, graph.type(node.output()).shape);
                   });
}

}  // namespace burnish
