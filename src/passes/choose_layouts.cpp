// Two operators cost nothing if their inputs are written to the right place. The parts of a concat
// can lie side by side inside the result, and the input of a pad can lie inside a halo that its
// writer fills. Both make a value part of a larger frame, whose owner decides the strides. A
// slice of a frame's channels is read where it lies, too.
//
// A value has only one place, and the caller fixes the places of inputs and outputs, so some wishes
// conflict. Each conflict is settled by reading a copy, which fusion usually turns into a second
// store in the kernel that computes the value. Then the analysis starts again.
#include "passes/choose_layouts.h"

#include <algorithm>
#include <set>

#include "graph/transform.h"
#include "ops/concat.h"
#include "ops/conv.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/quantize.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "passes/match.h"
#include "passes/moves.h"

namespace burnish {
namespace {

constexpr int channel_axis = 1;

// The inputs of nodes, and the outputs of the graph (under a null node), that must be copies.
using Conflicts = std::set<std::pair<const Node*, size_t>>;

class Analysis {
 public:
  Analysis(const Graph& graph, const Target& target)
      : graph_(graph), target_(target), readers_(graph), facts_(graph.value_count()) {
    for (ValueId value = 0; value < graph.value_count(); ++value) {
      const Node* producer = graph.producer(value);
      facts_[value].owner = value;
      facts_[value].is_pinned = !producer || !is_expressed(producer->op->pattern());
    }
    int bindings = 0;
    for (const Node& node : graph.nodes()) {
      bindings += node.op->binds().empty() ? 0 : 1;
      for (const ValueId output : node.outputs) facts_[output].bindings_before = bindings;
      if (is_expressed(node.op->pattern())) choose_blocking(node);
    }
    pin_outputs();
    for (const Node& node : graph.nodes())
      if (node.op->pattern() == Pattern::control) pin_inputs(node);
    // Backwards, so that a concat has its own place before it places its parts.
    for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node)
      if (const auto* concat = node->as<ops::Concat>()) place_parts(*node, *concat);
    for (const Node& node : graph.nodes())
      if (const auto* slice = node.as<ops::Slice>()) place_slice(node, *slice);
    for (const Node& node : graph.nodes())
      if (wants_halo(node)) place_in_halo(node, *node.as<ops::Pad>());
  }

  const Conflicts& conflicts() const { return conflicts_; }

  Placement placement(ValueId value) const {
    const Facts& own = facts_[value];
    const Facts& frame = facts_[own.owner];
    Placement placement{own.owner, origin(value), frame.halo, own.is_view};
    const Channels channels = target_.gpu ? Channels::last : Channels::narrow;
    placement.lay_out(graph_.type(own.owner),
                      frame.is_blocked ? std::optional(channels) : std::nullopt, target_);
    return placement;
  }

 private:
  struct Facts {
    ValueId owner = 0;
    Indices origin;          // In the owner. Empty: its corner.
    bool is_pinned = false;  // Dense, and in a place that someone else chose.
    bool is_blocked = false;
    bool is_view = false;
    bool admits_halo = true;  // Not if parts lie side by side on a spatial axis.
    std::optional<Halo> halo;
    bool is_output = false;
    int bindings_before = 0;  // A frame has no place until the symbols in its shape are bound.
  };

  Indices origin(ValueId value) const {
    return facts_[value].origin.empty() ? Indices(graph_.type(value).shape.size())
                                        : facts_[value].origin;
  }

  // Convolutions make a vector of channels at a time, and the layout spreads from them through
  // every operator that leaves the channels on their axis.
  void choose_blocking(const Node& node) {
    const TensorType& type = graph_.type(node.outputs[0]);
    if (type.rank() < 3 || (type.dtype != DType::f32 && !is_narrowed_) ||
        !type.dim(channel_axis).is_constant())
      return;
    if (node.as<ops::Reshape>() || node.as<ops::Transpose>() || node.as<ops::MatMul>()) return;
    const auto* conv = node.as<ops::Conv>();
    const bool fills_vectors = 2 * type.dim(channel_axis).constant() >= target_.lanes(DType::f32);
    const bool inherits = std::ranges::any_of(node.inputs, [&](ValueId input) {
      return facts_[input].is_blocked && graph_.type(input).rank() == type.rank();
    });
    const bool reads_vectors = conv ? conv->groups > 1 ||
                                          graph_.type(node.inputs[0]).dtype != DType::f32 ||
                                          may_use_winograd(graph_.type(node.inputs[1]), target_)
                                    : node.as<ops::Pool>() && fills_vectors;
    facts_[node.outputs[0]].is_blocked = conv || reads_vectors || inherits;
    if (reads_vectors) demand_blocking(node);
  }

  void demand_blocking(const Node& reader) {
    const ValueId input = reader.inputs[0];
    if (facts_[input].is_pinned) {
      conflicts_.emplace(&reader, 0);
      return;
    }
    facts_[input].is_blocked = true;
    if (const Node* producer = graph_.producer(input); producer->as<ops::Pad>())
      demand_blocking(*producer);
  }

  // Makes a value dense and its own owner, unless that would harm another of its `users`.
  bool pin(ValueId value, size_t users) {
    Facts& facts = facts_[value];
    const Node* producer = graph_.producer(value);
    if (!producer || wants_halo(*producer) ||
        (facts.is_blocked && (users > 1 || !producer->as<ops::Cast>())))
      return false;
    facts.is_pinned = true;
    facts.is_blocked = false;
    return true;
  }

  void pin_outputs() {
    for (size_t i = 0; i < graph_.outputs().size(); ++i) {
      const ValueId value = graph_.outputs()[i].value;
      if (facts_[value].is_output || !pin(value, readers_[value].size() + 1))
        conflicts_.emplace(nullptr, i);
      facts_[value].is_output = true;
    }
  }

  void pin_inputs(const Node& control) {
    for (size_t i = 0; i < control.inputs.size(); ++i) {
      const ValueId value = control.inputs[i];
      const bool is_given = facts_[value].is_pinned && !graph_.constant(value);
      if (!is_given && !pin(value, readers_[value].size())) conflicts_.emplace(&control, i);
    }
  }

  void place_parts(const Node& node, const ops::Concat& concat) {
    const ValueId whole = node.output(), owner = facts_[whole].owner;
    if (facts_[owner].is_blocked && concat.axis == channel_axis) {
      const int64_t lanes = target_.lanes(DType::f32);
      for (const ValueId part : std::span(node.inputs).first(node.inputs.size() - 1))
        if (mod(graph_.type(part).dim(channel_axis), lanes) != 0) return;
    }
    facts_[whole].is_view = true;
    facts_[owner].admits_halo &= concat.axis <= channel_axis;
    Indices next = origin(whole);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const ValueId part = node.inputs[i];
      Facts& facts = facts_[part];
      if (facts.is_pinned || facts.owner != part ||
          facts.bindings_before != facts_[whole].bindings_before ||
          wants_halo(*graph_.producer(part))) {
        conflicts_.emplace(&node, i);
      } else {
        facts.owner = owner;
        facts.origin = next;
      }
      next[concat.axis] = next[concat.axis] + graph_.type(part).dim(concat.axis);
    }
  }

  // Any other slice is computed by its reader, or is a copy.
  void place_slice(const Node& node, const ops::Slice& slice) {
    const ValueId whole = node.inputs[0], part = node.output();
    const Facts& frame = facts_[facts_[whole].owner];
    Facts& facts = facts_[part];
    if (slice.step != 1 || slice.axis > channel_axis || !slice.start.is_constant() ||
        facts.is_pinned || facts.owner != part || frame.is_pinned || !feeds_window(part))
      return;
    // To store a move whole would copy more than the slice does.
    const Node& producer = *graph_.producer(whole);
    if (is_pure_move(producer) || wants_halo(producer)) return;
    const int64_t unit = slice.axis == channel_axis ? target_.lanes(DType::f32) : 1;
    if (frame.is_blocked ? mod(slice.start, unit) != 0 : facts.is_blocked) return;
    facts.owner = facts_[whole].owner;
    facts.origin = origin(whole);
    facts.origin[slice.axis] = facts.origin[slice.axis] + slice.start;
    facts.is_view = true;
  }

  bool feeds_window(ValueId value) const {
    return std::ranges::any_of(readers_[value], [&](const Node* reader) {
      if (wants_halo(*reader)) return feeds_window(reader->output());
      return (reader->as<ops::Conv>() || reader->as<ops::Pool>()) && reader->inputs[0] == value;
    });
  }

  // Any other pad is computed by its reader, which tests each index.
  bool wants_halo(const Node& node) const {
    const auto* pad = node.as<ops::Pad>();
    if (!pad || target_.gpu || pad->mode != ops::PadMode::constant || !to_sizes(pad->before) ||
        !to_sizes(pad->after))
      return false;
    for (size_t axis = 0; axis <= channel_axis && axis < pad->before.size(); ++axis)
      if (pad->before[axis] + pad->after[axis] != 0) return false;
    return std::ranges::any_of(readers_[node.output()], [](const Node* reader) {
      return reader->op->pattern() == Pattern::reuse;
    });
  }

  void place_in_halo(const Node& node, const ops::Pad& pad) {
    const ValueId inside = node.inputs[0];
    Facts& frame = facts_[facts_[inside].owner];
    if (frame.is_pinned || !frame.admits_halo || wants_halo(*graph_.producer(inside)) ||
        (frame.halo && frame.halo->fill != pad.fill)) {
      conflicts_.emplace(&node, 0);
      return;
    }
    const std::vector<int64_t> none(pad.before.size());
    Halo& halo = frame.halo ? *frame.halo : frame.halo.emplace(Halo{none, none, pad.fill});
    Facts& padded = facts_[node.output()];
    padded.owner = facts_[inside].owner;
    padded.origin = origin(inside);
    padded.is_view = true;
    for (size_t axis = 0; axis < none.size(); ++axis) {
      halo.before[axis] = std::max(halo.before[axis], pad.before[axis].constant());
      halo.after[axis] = std::max(halo.after[axis], pad.after[axis].constant());
      padded.origin[axis] = padded.origin[axis] - pad.before[axis];
    }
  }

  const Graph& graph_;
  const Target& target_;
  Readers readers_;
  std::vector<Facts> facts_;
  Conflicts conflicts_;
  // In a float model, the other types are masks and indices on their way out.
  bool is_narrowed_ = std::ranges::any_of(graph_.nodes(), [](const Node& node) {
    const auto* product = node.as<ops::Product>();
    return (product && product->total_type) || node.as<ops::Centre>();
  });
};

Graph with_copies(const Graph& graph, const Conflicts& conflicts) {
  const auto read = [&](const Node* reader, size_t i, Value value) {
    return conflicts.contains({reader, i}) ? ops::copy(value) : value;
  };
  return transform(
      graph,
      [&](const Node& node, Values& inputs, Graph&) -> std::optional<Value> {
        for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = read(&node, i, inputs[i]);
        return std::nullopt;
      },
      [&](size_t i, Value output) { return read(nullptr, i, output); });
}

}  // namespace

bool may_use_winograd(const TensorType& weights, const Target& target) {
  return (weights.dtype == DType::f32 || weights.dtype == DType::i16) &&
         weights.size() != weights.dim(0) * weights.dim(1) &&
         always_at_most(target.lanes(DType::f32), weights.dim(1));
}

Layout blocked_layout(const TensorType& type, Channels channels, const Target& target,
                      std::optional<Halo> halo) {
  const int64_t lanes = target.lanes(DType::f32);
  const int64_t size = channels == Channels::last
                           ? round_up(type.dim(channel_axis), lanes).constant()
                       : channels == Channels::wide ? 2 * lanes
                                                    : lanes;
  Layout layout = Layout::dense(type.shape, Blocking{channel_axis, size}, std::move(halo));
  // As runs that follow one another, a part of a concat can start at any vector.
  if (channels == Channels::last) layout.strides[channel_axis] = layout.blocking->size = lanes;
  return layout;
}

void Placement::lay_out(const TensorType& frame, std::optional<Channels> channels,
                        const Target& target) {
  layout = channels ? blocked_layout(frame, *channels, target, halo)
                    : Layout::dense(frame.shape, std::nullopt, halo);
  frame_bytes = layout.span(frame.shape) * size_bytes(frame.dtype);
  offset = layout.position(origin);
  // Only a value that a kernel writes keeps the halo, and its layout starts at the halo's corner.
  if (is_view) layout.halo.reset();
  offset = offset - layout.position(Indices(frame.shape.size()));
}

PlacedGraph choose_layouts(Graph graph, const Target& target) {
  while (true) {
    const Analysis analysis(graph, target);
    if (analysis.conflicts().empty()) {
      std::vector<Placement> placements;
      for (ValueId value = 0; value < graph.value_count(); ++value)
        placements.push_back(analysis.placement(value));
      return {.graph = std::move(graph),
              .placements = std::move(placements),
              .is_for_gpu = target.gpu != nullptr};
    }
    graph = with_copies(graph, analysis.conflicts());
  }
}

}  // namespace burnish
