#include "frontend/spell/nested.h"

#include <algorithm>

#include "frontend/spell/axes.h"
#include "frontend/spell/measured.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/loop.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/slice.h"

namespace burnish::spell {
namespace {

// Where Known draws in larger integers. No loop runs this often.
constexpr int64_t far = any_integer.high;

constexpr int64_t typical_length = 16;

// A type in which the dimensions that differ between iterations are left open.
struct OpenType {
  DType dtype;
  std::vector<std::optional<Index>> dims;

  bool operator==(const OpenType&) const = default;
};

OpenType open_type(const TensorType& type, const Graph& outer) {
  OpenType result{type.dtype};
  for (const Index& dim : type.shape)
    result.dims.push_back(outer.knows(dim) ? std::optional(dim) : std::nullopt);
  return result;
}

// Another rank is left for ops::loop to refuse.
void admit(OpenType& type, const Shape& shape) {
  for (size_t axis = 0; axis < std::min(shape.size(), type.dims.size()); ++axis)
    if (type.dims[axis] != shape[axis]) type.dims[axis].reset();
}

// All that must be settled before a loop's body is built, and is found by building it.
struct LoopForm {
  std::vector<OpenType> states;
  bool stops_early = false;
  // Stacks whose size is not known at the start are further states, which grow.
  std::vector<OpenType> piles;

  bool operator==(const LoopForm&) const = default;
};

Value add_state(Graph& body, const OpenType& type) {
  Shape shape;
  for (const std::optional<Index>& dim : type.dims)
    shape.push_back(dim ? *dim
                        : body.add_symbol("n", typical_length, {0, Graph::largest_dimension}));
  return body.add_input("state", {type.dtype, shape});
}

LoopForm widen(LoopForm form, const Iteration& next, const Graph& outer, Known& known) {
  for (size_t i = 0; i < form.states.size(); ++i) admit(form.states[i], next.states[i].shape());
  form.stops_early |= next.goes_on && known_truth(*next.goes_on, known) != true;
  const bool is_regular = std::ranges::all_of(next.stacked, [&](Value x) {
    return std::ranges::all_of(x.shape(), [&](const Index& dim) { return outer.knows(dim); });
  });
  if (is_regular && !form.stops_early && form.piles.empty()) return form;
  for (size_t i = 0; i < next.stacked.size(); ++i) {
    TensorType type = next.stacked[i].type();
    type.shape.insert(type.shape.begin(), 0);
    if (i == form.piles.size()) form.piles.push_back(open_type(type, outer));
    admit(form.piles[i], type.shape);
    form.piles[i].dims[0].reset();
  }
  return form;
}

Value empty_pile(Graph& graph, const OpenType& type) {
  Shape shape;
  for (const std::optional<Index>& dim : type.dims) shape.push_back(dim.value_or(0));
  return ops::broadcast(graph.add_constant(Tensor(type.dtype, {})), shape);
}

Value pile_up(Value pile, Value x) {
  Shape shape = x.shape();
  shape.insert(shape.begin(), pile.dim(0));
  for (int axis = 1; axis < std::min(pile.rank(), x.rank() + 1); ++axis)
    x.graph->require(is_equal(pile.dim(0), 0) || is_equal(pile.dim(axis), shape[axis]),
                     "what a loop stacks must have the same shape in every iteration");
  return ops::concat({ops::reshape(pile, shape), unsqueeze(x, {0})}, 0);
}

Value as_flag(Graph& graph, const std::optional<Value>& condition) {
  return condition ? ops::reshape(*condition, {}) : truth(graph, true);
}

}  // namespace

Value Nested::bring(Value outer) {
  if (const auto found = brought_.find(outer.id); found != brought_.end()) return found->second;
  std::optional<Value> inner = rebuild(outer);
  if (!inner) {
    captures_.push_back(outer);
    inner = graph_.add_input("captured", outer.type());
  }
  return brought_.emplace(outer.id, *inner).first->second;
}

std::optional<Value> Nested::rebuild(Value outer) {
  if (const std::optional<Tensor> tensor = outer_known_.tensor(outer))
    return graph_.add_constant(*tensor);
  const std::optional<Indices> sizes = outer_known_.integers(outer);
  if (!sizes || std::ranges::any_of(*sizes, [](const Index& x) { return x == far || x == -far; }))
    return std::nullopt;
  return ops::cast(ops::reshape(ops::sizes(graph_, *sizes), outer.shape()), outer.dtype());
}

ops::Subgraph Nested::finish(const Values& outputs) && {
  for (const Value output : outputs) graph_.add_output("result", output);
  return {std::move(graph_), std::move(captures_)};
}

Value truth(Graph& graph, bool holds) {
  return graph.add_constant(Tensor::of<uint8_t>(DType::boolean, {}, {static_cast<uint8_t>(holds)}));
}

std::optional<bool> known_truth(Value condition, Known& known) {
  if (condition.dtype() != DType::boolean || condition.type().size() != 1) return std::nullopt;
  const std::optional<Indices> flag = known.integers(condition);
  if (!flag || !flag->at(0).is_constant()) return std::nullopt;
  return flag->at(0) != 0;
}

Values repeat(Graph& graph, Known& known, const Repetition& loop, const LoopBody& body) {
  const Index count = loop.count.value_or(far);
  LoopForm form{.stops_early = loop.starts && known_truth(*loop.starts, known) != true};
  for (const Value state : loop.states) form.states.push_back(open_type(state.type(), graph));

  while (true) {
    Nested inside(graph, known);
    const Var number =
        inside.graph().add_symbol("i", 0, {0, std::max<int64_t>(count.bounds().high - 1, 1)});
    if (form.stops_early) inside.graph().add_input("goes on", {DType::boolean, {}});
    Values states, piles;
    for (const OpenType& type : form.states) states.push_back(add_state(inside.graph(), type));
    for (const OpenType& type : form.piles) piles.push_back(add_state(inside.graph(), type));
    const Iteration next = body(inside, number, states);
    if (LoopForm wider = widen(form, next, graph, inside.known()); wider != form) {
      form = std::move(wider);
      continue;
    }
    graph.require(boolean(loop.count || form.stops_early), "the loop never ends");

    Values firsts = loop.states, outputs = next.states;
    for (size_t i = 0; i < next.stacked.size(); ++i) {
      if (!piles.empty()) firsts.push_back(empty_pile(graph, form.piles[i]));
      outputs.push_back(piles.empty() ? next.stacked[i] : pile_up(piles[i], next.stacked[i]));
    }
    if (form.stops_early) {
      firsts.insert(firsts.begin(), as_flag(graph, loop.starts));
      outputs.insert(outputs.begin(), as_flag(inside.graph(), next.goes_on));
    }
    Values results = ops::loop(graph, {count, number, form.stops_early}, firsts,
                               std::move(inside).finish(outputs));
    if (form.stops_early) results.erase(results.begin());
    return results;
  }
}

Value element_at(Value x, int axis, const Index& number) {
  if (x.dim(axis) != 0) return squeeze(ops::slice(x, axis, number, 1), {axis});
  // The body of a loop over nothing never runs, and must still have types.
  x.graph->refuse("an empty tensor has no element to take");
  Shape shape = x.shape();
  shape.erase(shape.begin() + axis);
  return ops::broadcast(ops::scalar(x, 0), shape);
}

}  // namespace burnish::spell
