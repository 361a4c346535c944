// A reduction starts a kernel. An elementwise node joins the last kernel that it depends on, if it
// reads that kernel's values at the point where they are computed; its other inputs are then ready
// earlier, so no cycle can form. A transpose or a reshape joins too, as the indices at which the
// kernel writes, if it still writes whole vectors.
//
// What cannot join floats, to be computed inside its reader, unless that would compute it more than
// once; then it starts a kernel of its own. Moves of a stored value compute nothing, so where their
// addresses stay simple they float into any number of readers, and into matrix products.
//
// Nothing here depends on how a blocked value's channels are arranged, since the graph tuner counts
// on the same groups for every arrangement.
#include "passes/fuse.h"

#include <algorithm>

#include "ops/conv.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "ops/vta/packed_layer.h"
#include "passes/match.h"
#include "passes/moves.h"

namespace burnish {
namespace {

// These bound the depth of one expression, and with it the time to compile it.
constexpr size_t most_nodes_in_group = 64;
constexpr int most_floating_depth = 20;
// A reshape may copy the whole index into each of its parts, so a few in a row are enough.
constexpr int reshape_depth = 6;

constexpr int none = -1;

class Fuser {
 public:
  explicit Fuser(const PlacedGraph& placed)
      : graph_(placed.graph),
        placements_(placed.placements),
        is_for_gpu_(placed.is_for_gpu),
        readers_(graph_),
        states_(graph_.value_count()) {}

  std::vector<Group> run() && {
    for (const Node& node : graph_.nodes()) place(node);
    for (int number = 0; number < std::ssize(groups_); ++number)
      for (const Node* node : groups_[number].nodes)
        for (const ValueId value : node->outputs)
          if (is_needed_outside(value, number)) groups_[number].stored.push_back(value);
    return std::move(groups_);
  }

 private:
  struct State {
    int group = none;        // That computes it.
    int last_needed = none;  // The last group that it depends on.
    // In a group, the move that gave it its indices. Null: they are the group's own axes.
    const Node* moved_by = nullptr;
    int moved_depth = 0;

    int floating_depth = 0;  // Zero for a value in memory.
    bool floats_arithmetic = false;
    std::optional<View> view;  // If all that floats is pure moves of an unblocked value.
  };

  void place(const Node& node) {
    State state = as_floating(node);
    if (placements_[node.outputs[0]].is_view) {
      state = {none, state.last_needed};
    } else if (const std::optional<State> joined = as_joined(node, state.last_needed)) {
      state = *joined;
    } else if (state.floating_depth > most_floating_depth || !can_float(node, state)) {
      const int number = static_cast<int>(groups_.size());
      groups_.emplace_back();
      state = {number, number};
      if (!node.op->binds().empty()) first_open_ = number + 1;
    } else if (readers_[node.output()].size() > 1 && !state.view) {
      // Each slice starts a kernel, or splits of splits would multiply the expression.
      state.floating_depth = most_floating_depth;
    }
    if (state.group != none) groups_[state.group].nodes.push_back(&node);
    for (const ValueId output : node.outputs) states_[output] = state;
  }

  State as_floating(const Node& node) const {
    State state{.floats_arithmetic = node.op->pattern() == Pattern::elementwise};
    for (const ValueId input : node.inputs) {
      state.floats_arithmetic |= states_[input].floats_arithmetic;
      state.last_needed = std::max(state.last_needed, states_[input].last_needed);
      state.floating_depth = std::max(state.floating_depth, states_[input].floating_depth);
    }
    if (is_pure_move(node) && !is_blocked(node.output()))
      if (const std::optional<View> input = view_of(node.inputs[0]))
        state.view = input->after(graph_, node);
    const bool divides = node.as<ops::Reshape>() && !(state.view && state.view->is_linear());
    state.floating_depth += divides ? reshape_depth : 1;
    return state;
  }

  std::optional<View> view_of(ValueId value) const {
    if (states_[value].floating_depth > 0) return states_[value].view;
    if (is_blocked(value)) return std::nullopt;
    return View(graph_.type(value).shape, placements_[value].layout);
  }

  std::optional<State> as_joined(const Node& node, int number) const {
    if (number < first_open_ || !is_expressed(groups_[number].nodes[0]->op->pattern()) ||
        groups_[number].nodes[0]->as<ops::PackedLayer>() ||
        groups_[number].nodes.size() >= most_nodes_in_group)
      return std::nullopt;
    // Its input is stored anyway, and is the narrower of the two.
    if (node.as<ops::Centre>() && readers_[node.inputs[0]].size() > 1) return std::nullopt;
    const auto inside = std::ranges::find_if(
        node.inputs, [&](ValueId input) { return states_[input].group == number; });
    if (inside == node.inputs.end()) return std::nullopt;
    State state = states_[*inside];

    if (node.op->pattern() != Pattern::elementwise) {
      state.moved_by = &node;
      state.moved_depth += node.as<ops::Reshape>() ? reshape_depth : 1;
      const bool joins = readers_[*inside].size() == 1 && keeps_vectors(node) &&
                         state.moved_depth <= most_floating_depth;
      return joins ? std::optional(state) : std::nullopt;
    }
    const auto is_at_hand = [&](ValueId input) {
      const State& other = states_[input];
      return other.group == number ? other.moved_by == state.moved_by : other.last_needed < number;
    };
    const bool joins = graph_.type(node.outputs[0]).shape == graph_.type(*inside).shape &&
                       std::ranges::all_of(node.inputs, is_at_hand);
    return joins ? std::optional(state) : std::nullopt;
  }

  // Whether `node` is a move after which neighbours in memory are still neighbours.
  bool keeps_vectors(const Node& node) const {
    if (!is_pure_move(node)) return false;
    const ValueId from = node.inputs[0], to = last_in_line(node.output());
    const Shape &before = graph_.type(from).shape, &after = graph_.type(to).shape;
    if (before.empty() || after.empty()) return false;
    if (const auto* transpose = node.as<ops::Transpose>())
      return transpose->order[innermost_axis(to)] == innermost_axis(from);
    return node.as<ops::Reshape>() && !is_blocked(from) && !is_blocked(to) &&
           (before.back() == after.back() ||
            (is_for_gpu_ && mod(after.back(), before.back()) == 0));
  }

  // The end of the elementwise nodes that follow `value` in single file. That is what is stored.
  ValueId last_in_line(ValueId value) const {
    for (size_t i = 0; i < most_nodes_in_group && readers_[value].size() == 1; ++i) {
      const Node& reader = *readers_[value][0];
      if (reader.op->pattern() != Pattern::elementwise || is_output(graph_, value) ||
          graph_.type(reader.output()).shape != graph_.type(value).shape)
        break;
      value = reader.output();
    }
    return value;
  }

  bool is_blocked(ValueId value) const { return placements_[value].layout.blocking.has_value(); }

  int innermost_axis(ValueId value) const {
    const std::optional<Blocking>& blocking = placements_[value].layout.blocking;
    return blocking ? blocking->axis : graph_.type(value).rank() - 1;
  }

  static bool slides_over(const Node& node, ValueId value) {
    return (node.as<ops::Conv>() || node.as<ops::Pool>()) &&
           std::ranges::count(node.inputs, value) == 1 && node.inputs[0] == value;
  }

  bool can_float(const Node& node, const State& state) const {
    if (node.op->pattern() > Pattern::movement || node.outputs.size() != 1 ||
        is_output(graph_, node.output()))
      return false;
    const std::vector<const Node*>& readers = readers_[node.output()];
    if (is_for_gpu_ && node.as<ops::Pad>() && state.floating_depth == 1 &&
        std::ranges::all_of(
            readers, [&](const Node* reader) { return slides_over(*reader, node.output()); }))
      return true;
    const bool is_split = is_pure_move(node) && !state.floats_arithmetic &&
                          std::ranges::all_of(readers, &Node::as<ops::Slice>);
    return std::ranges::all_of(readers, [&](const Node* reader) {
      if (reader->as<ops::MatMul>()) return suits_product(node.output(), state, *reader);
      if (reader->op->pattern() >= Pattern::reuse || placements_[reader->outputs[0]].is_view)
        return false;
      if (readers.size() > 1) return is_split || (state.view && state.view->is_in_rows());
      if (!state.floats_arithmetic) return true;
      // There is a kernel either way, and if the move joins it, its axes are the arithmetic's own.
      if (keeps_vectors(*reader) &&
          std::ranges::any_of(readers_[reader->output()], &Node::as<ops::MatMul>))
        return false;
      const bool is_repeated = graph_.type(reader->outputs[0]).size().typical() >
                               2 * graph_.type(node.output()).size().typical();
      return !is_repeated;
    });
  }

  bool suits_product(ValueId value, const State& state, const Node& product) const {
    if (!state.view) return false;
    for (size_t i = 0; i < product.inputs.size(); ++i)
      if (product.inputs[i] == value && !state.view->suits_product(graph_, product, i))
        return false;
    return true;
  }

  bool is_needed_outside(ValueId value, int number) const {
    return is_output(graph_, value) ||
           std::ranges::any_of(readers_[value], [&](const Node* reader) {
             return states_[reader->outputs[0]].group != number;
           });
  }

  const Graph& graph_;
  const std::vector<Placement>& placements_;
  bool is_for_gpu_;
  Readers readers_;
  std::vector<State> states_;
  std::vector<Group> groups_;
  int first_open_ = 0;  // No node moves to before the binding of a symbol, which it may use.
};

}  // namespace

std::vector<Group> fuse(const PlacedGraph& placed) { return Fuser(placed).run(); }

}  // namespace burnish
