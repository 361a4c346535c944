// A reduction starts a kernel. An elementwise node joins the last kernel that it depends on, if it
// reads that kernel's values at the point where they are computed; its other inputs are then ready
// earlier, so no cycle can form. What cannot join floats, to be computed inside its reader, unless
// that would compute it more than once; then it starts a kernel of its own.
#include "passes/fuse.h"

#include <algorithm>

#include "ops/reshape.h"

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
        readers_(find_readers(graph_)),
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
    int floating_depth = 0;
    bool floats_arithmetic = false;
  };

  void place(const Node& node) {
    State state{.floats_arithmetic = node.op->pattern() == Pattern::elementwise};
    for (const ValueId input : node.inputs) {
      state.floats_arithmetic |= states_[input].floats_arithmetic;
      state.last_needed = std::max(state.last_needed, states_[input].last_needed);
      state.floating_depth = std::max(state.floating_depth, states_[input].floating_depth);
    }
    state.floating_depth += node.as<ops::Reshape>() ? reshape_depth : 1;
    if (placements_[node.outputs[0]].is_view) {
      state = {none, state.last_needed};
    } else if (can_join(node, state.last_needed)) {
      state = {state.last_needed, state.last_needed};
    } else if (state.floating_depth > most_floating_depth || !can_float(node, state)) {
      const int number = static_cast<int>(groups_.size());
      groups_.emplace_back();
      state = {number, number};
      if (!node.op->binds().empty()) first_open_ = number + 1;
    }
    if (state.group != none) groups_[state.group].nodes.push_back(&node);
    for (const ValueId output : node.outputs) states_[output] = state;
  }

  bool can_join(const Node& node, int number) const {
    if (number < first_open_ || node.op->pattern() != Pattern::elementwise) return false;
    const Group& group = groups_[number];
    return is_expressed(group.nodes[0]->op->pattern()) &&
           group.nodes.size() < most_nodes_in_group &&
           graph_.type(node.outputs[0]).shape == graph_.type(group.nodes[0]->outputs[0]).shape &&
           std::ranges::all_of(
               node.inputs,
               [&](ValueId input) {
                 return states_[input].group == number || states_[input].last_needed < number;
               });
  }

  bool can_float(const Node& node, const State& state) const {
    const Pattern pattern = node.op->pattern();
    if (pattern > Pattern::movement || node.outputs.size() != 1) return false;
    const ValueId value = node.output();
    if (readers_[value].size() != 1 || is_output(graph_, value)) return false;
    const Node& reader = *readers_[value][0];
    if (reader.op->pattern() >= Pattern::reuse || placements_[reader.outputs[0]].is_view)
      return false;
    const bool is_repeated =
        graph_.type(reader.outputs[0]).size().typical() > 2 * graph_.type(value).size().typical();
    return !state.floats_arithmetic || !is_repeated;
  }

  bool is_needed_outside(ValueId value, int number) const {
    return is_output(graph_, value) ||
           std::ranges::any_of(readers_[value], [&](const Node* reader) {
             return states_[reader->outputs[0]].group != number;
           });
  }

  const Graph& graph_;
  const std::vector<Placement>& placements_;
  std::vector<std::vector<const Node*>> readers_;
  std::vector<State> states_;
  std::vector<Group> groups_;
  int first_open_ = 0;  // No node moves to before the binding of a symbol, which it may use.
};

}  // namespace

std::vector<Group> fuse(const PlacedGraph& placed) { return Fuser(placed).run(); }

}  // namespace burnish
