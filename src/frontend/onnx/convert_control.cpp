#include <fmt/format.h>

#include <algorithm>

#include "frontend/onnx/structure.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "ops/branch.h"
#include "ops/elementwise.h"
#include "ops/measure.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/transpose.h"
#include "support/text.h"

namespace burnish::onnx::convert {
namespace {

using spell::Iteration;
using spell::Nested;

constexpr int64_t most_iterations = int64_t{1} << 40;
constexpr int64_t typical_iterations = 16;
constexpr int64_t most_unrolled = 4096;

const ModelGraph& graph_attribute(Call& call, std::string_view name) {
  return *call.required<Subgraph>(name);
}

Items to_items(const Values& values) { return {values.begin(), values.end()}; }

Value as_condition(Value x) {
  if (x.dtype() != DType::boolean)
    throw invalid(fmt::format("its condition is {}, and must be a bool", to_string(x.type())));
  return x;
}

// One arm of an If as a graph of its own, or why the shapes rule it out.
struct Arm {
  const ModelGraph& body;
  std::optional<ops::Subgraph> built;
  std::optional<UserError> misfit;

  std::vector<int> ranks() const {
    std::vector<int> all;
    for (const Port& output : built->graph.outputs())
      all.push_back(built->graph.type(output.value).rank());
    return all;
  }
};

Arm build_arm(Call& call, Scope& scope, const ModelGraph& body) {
  Arm arm{body};
  try {
    scope.guesses().search([&] {
      Nested inside(call.graph(), call.known());
      const Values results = as_tensors(scope.within(inside).run(body, {}));
      arm.built.emplace(std::move(inside).finish(results));
    });
  } catch (const UserError& error) {
    if (!is_invalid(error)) throw;
    arm.misfit = error;
  }
  return arm;
}

Index trip_count(Call& call, Value limit) {
  if (limit.dtype() != DType::i64) throw invalid("its trip count must be an int64");
  limit = ops::reshape(limit, {});
  if (const std::optional<Indices> known = call.known().integers(limit))
    return max(known->at(0), 0);
  return ops::measure(spell::clip(limit, 0, most_iterations), {0, most_iterations},
                      typical_iterations, "the trip count");
}

// The first two inputs of a Loop's body. The condition is true, or it would not run.
Items loop_header(Graph& graph, const ModelGraph& body, const Index& number) {
  const auto shape_of = [&](size_t i) {
    const bool is_vector = body.inputs[i].shape && body.inputs[i].shape->size() == 1;
    return is_vector ? Shape{1} : Shape{};
  };
  const Value yes = spell::truth(graph, true);
  return {ops::reshape(ops::sizes(graph, {number}), shape_of(0)), ops::reshape(yes, shape_of(1))};
}

// A sequence can be the state only of a loop that is written out.
Items unroll(Call& call, Scope& scope, const ModelGraph& body, const spell::Repetition& loop,
             Items states) {
  const auto holds = [&](const std::optional<Value>& condition) {
    const auto truth = condition ? spell::known_truth(*condition, call.known()) : true;
    if (!truth) throw unsupported("a sequence in a loop whose end depends on the data");
    return *truth;
  };
  if (body.outputs.size() > 1 + states.size())
    throw unsupported("a loop with both sequences and scan outputs");
  const int64_t count = spell::need_constant(loop.count.value_or(most_iterations),
                                             "the trip count of a loop over sequences");
  std::optional<Value> goes_on = loop.starts;
  for (int64_t i = 0; i < count && holds(goes_on); ++i) {
    if (i == most_unrolled)
      throw unsupported(fmt::format("a sequence in a loop of over {} iterations", most_unrolled));
    Items arguments = loop_header(call.graph(), body, i);
    arguments.insert(arguments.end(), states.begin(), states.end());
    states = scope.run(body, arguments);
    goes_on = as_tensor(states[0]);
    states.erase(states.begin());
  }
  return states;
}

Iteration split_results(std::span<const Item> results, size_t state_count) {
  return {as_tensors(results.first(state_count)), as_tensors(results.subspan(state_count))};
}

// One entry for each scanned input or output, which is 0 unless the attribute says otherwise.
std::vector<int64_t> per_scanned(Call& call, std::string_view name, size_t count) {
  const auto* given = call.attribute<std::vector<int64_t>>(name);
  if (given && given->size() != count)
    throw invalid(fmt::format("its attribute {} should have {}", quote(name),
                              count_of(static_cast<int64_t>(count), "number")));
  return given ? *given : std::vector<int64_t>(count);
}

struct Scanned {
  Value values;
  int axis;
  bool backwards;
};

Values scan_over(Scope& scope, Known& known, const ModelGraph& body, const Values& states,
                 const std::vector<Scanned>& inputs, const Index& length) {
  return spell::repeat(
      *inputs[0].values.graph, known, {.count = length, .states = states},
      [&](Nested& inside, const Index& i, const Values& current) {
        Items arguments = to_items(current);
        for (const auto& [values, axis, backwards] : inputs)
          arguments.emplace_back(
              spell::element_at(inside.bring(values), axis, backwards ? length - 1 - i : i));
        return split_results(scope.within(inside).run(body, arguments), states.size());
      });
}

void need_same_length(Value x, int axis, const Index& length) {
  x.graph->require(is_equal(x.dim(axis), length), "its inputs differ in length");
}

// Opset 8 has a batch in front of everything, and a length for each of its items.
Values scan_batches(Call& call, Scope& scope, const ModelGraph& body, const Values& states,
                    const Values& scanned, std::optional<Value> lengths) {
  const std::vector<int64_t> directions = per_scanned(call, "directions", scanned.size());
  for (const Value x : scanned) {
    spell::need_rank(x, 2, x.rank(), "a batch of sequences");
    for (const int axis : {0, 1}) need_same_length(x, axis, scanned[0].dim(axis));
  }
  const Index longest = scanned[0].dim(1);
  const auto one_item = [&](Nested& inside, const Index& item, const Values& /*none*/) {
    const auto part = [&](Value x) { return spell::element_at(inside.bring(x), 0, item); };
    Values firsts;
    for (const Value state : states) firsts.push_back(part(state));
    std::vector<Scanned> inputs;
    for (size_t i = 0; i < scanned.size(); ++i)
      inputs.push_back({part(scanned[i]), 0, directions[i] != 0});
    const Index length =
        lengths ? ops::measure(ops::cast(part(*lengths), DType::i64), {0, longest.bounds().high},
                               longest.typical(), "a sequence's length")
                : longest;
    inside.graph().require(is_less(length - 1, longest), "a sequence's length is too large");
    Scope inner = scope.within(inside);
    Values results = scan_over(inner, inside.known(), body, firsts, inputs, length);
    for (Value& stack : std::span(results).subspan(states.size())) {
      Indices after(stack.rank());
      after[0] = longest - stack.dim(0);
      if (after[0] != 0) stack = ops::pad(stack, Indices(stack.rank()), after);
    }
    return Iteration{.stacked = results};
  };
  return spell::repeat(call.graph(), call.known(), {.count = scanned[0].dim(0)}, one_item);
}

Value move_first_axis(Value x, int to) {
  std::vector<int> order = spell::axes_between(1, x.rank());
  order.insert(order.begin() + to, 0);
  return to == 0 ? x : ops::transpose(x, order);
}

}  // namespace

Items branch(Call& call, Scope& scope, const Items& inputs) {
  if (inputs.size() != 1) throw invalid("it takes one input");
  const Value condition = ops::reshape(as_condition(as_tensor(inputs[0])), {});
  const ModelGraph &first = graph_attribute(call, "then_branch"),
                   &second = graph_attribute(call, "else_branch");
  if (first.outputs.size() != second.outputs.size())
    throw invalid("its branches have different numbers of outputs");
  if (const std::optional<bool> truth = spell::known_truth(condition, call.known()))
    return scope.run(*truth ? first : second, {});

  Arm then = build_arm(call, scope, first), otherwise = build_arm(call, scope, second);
  if (then.misfit && otherwise.misfit) throw UserError(*then.misfit);
  if (then.built && otherwise.built && then.ranks() == otherwise.ranks())
    return to_items(ops::branch(condition, std::move(*then.built), std::move(*otherwise.built)));

  // Only one arm can run, so it becomes part of this graph, and a run must choose it.
  const bool takes_then = then.built && (otherwise.misfit || scope.guesses().takes(first));
  const Arm& other = takes_then ? otherwise : then;
  const std::string reason =
      other.misfit ? other.misfit->diagnosis().where + ": " + other.misfit->diagnosis().cause
                   : "its results have other numbers of dimensions";
  call.graph().require(is_equal(ops::measure(condition, {0, 1}, 1, "the condition"), takes_then),
                       fmt::format("the inputs choose the {} branch, which cannot run: {}",
                                   takes_then ? "else" : "then", reason));
  return scope.run(takes_then ? first : second, {});
}

Items loop(Call& call, Scope& scope, const Items& inputs) {
  const ModelGraph& body = graph_attribute(call, "body");
  const Items states(inputs.begin() + std::min<ptrdiff_t>(2, std::ssize(inputs)), inputs.end());
  if (body.inputs.size() != 2 + states.size() || body.outputs.size() < 1 + states.size())
    throw invalid(
        "its body must take the iteration, the condition and every state, and give the "
        "condition and every state");
  spell::Repetition repetition;
  if (const auto limit = optional_tensor(inputs, 0)) repetition.count = trip_count(call, *limit);
  if (const auto starts = optional_tensor(inputs, 1)) repetition.starts = as_condition(*starts);
  if (std::ranges::any_of(states, [](const Item& x) { return std::holds_alternative<Values>(x); }))
    return unroll(call, scope, body, repetition, states);

  repetition.states = as_tensors(states);
  return to_items(spell::repeat(call.graph(), call.known(), repetition,
                                [&](Nested& inside, const Index& number, const Values& current) {
                                  Items arguments = loop_header(inside.graph(), body, number);
                                  arguments.insert(arguments.end(), current.begin(), current.end());
                                  const Items results = scope.within(inside).run(body, arguments);
                                  Iteration next =
                                      split_results(std::span(results).subspan(1), states.size());
                                  next.goes_on = as_condition(as_tensor(results[0]));
                                  return next;
                                }));
}

Items scan(Call& call, Scope& scope, const Items& inputs) {
  const ModelGraph& body = graph_attribute(call, "body");
  const size_t skipped = call.opset() < 9 ? 1 : 0, count = call.positive("num_scan_inputs");
  if (inputs.size() < skipped + count) throw invalid("it has fewer inputs than num_scan_inputs");
  const std::span all(inputs);
  const Values states = as_tensors(all.subspan(skipped, all.size() - skipped - count)),
               scanned = as_tensors(all.last(count));
  if (body.outputs.size() < states.size()) throw invalid("its body must give every state");
  if (call.opset() < 9)
    return to_items(scan_batches(call, scope, body, states, scanned, optional_tensor(inputs, 0)));

  const std::vector<int64_t> axes = per_scanned(call, "scan_input_axes", count),
                             directions = per_scanned(call, "scan_input_directions", count);
  std::vector<Scanned> sources;
  for (size_t i = 0; i < count; ++i)
    sources.push_back({scanned[i], to_axis(axes[i], scanned[i].rank()), directions[i] != 0});
  const Index length = scanned[0].dim(sources[0].axis);
  for (const Scanned& source : sources) need_same_length(source.values, source.axis, length);
  Values results = scan_over(scope, call.known(), body, states, sources, length);

  const std::span stacks = std::span(results).subspan(states.size());
  const std::vector<int64_t> places = per_scanned(call, "scan_output_axes", stacks.size()),
                             reversed = per_scanned(call, "scan_output_directions", stacks.size());
  for (size_t i = 0; i < stacks.size(); ++i)
    stacks[i] = move_first_axis(reversed[i] != 0 ? spell::reverse(stacks[i], 0) : stacks[i],
                                to_axis(places[i], stacks[i].rank()));
  return to_items(results);
}

}  // namespace burnish::onnx::convert
