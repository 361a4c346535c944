// RNN, GRU and LSTM. They differ only in their cells: the product with the inputs is made for all
// times at once, and a loop over time does the rest.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "frontend/onnx/convert.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/nested.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"
#include "support/text.h"

namespace burnish::onnx::convert {
namespace {

struct ActivationKind {
  std::string_view name;
  // The defaults of the parameters that it takes.
  std::optional<double> alpha;
  std::optional<double> beta;
  Value (*apply)(Value x, double alpha, double beta);
};

constexpr auto activation_kinds = std::to_array<ActivationKind>({
    {"affine", 1, 0, [](Value x, double alpha, double beta) { return x * alpha + beta; }},
    {"elu", 1, {}, [](Value x, double alpha, double) { return spell::elu(x, alpha); }},
    {"hardsigmoid", 0.2, 0.5, spell::hard_sigmoid},
    {"leakyrelu",
     0.01,
     {},
     [](Value x, double alpha, double) { return spell::leaky_relu(x, spell::number(x, alpha)); }},
    {"relu", {}, {}, [](Value x, double, double) { return ops::relu(x); }},
    {"scaledtanh", 1, 1,
     [](Value x, double alpha, double beta) { return spell::unary(Fn::tanh, x * beta) * alpha; }},
    {"sigmoid", {}, {}, [](Value x, double, double) { return spell::unary(Fn::sigmoid, x); }},
    {"softplus", {}, {}, [](Value x, double, double) { return spell::softplus(x); }},
    {"softsign", {}, {}, [](Value x, double, double) { return spell::softsign(x); }},
    {"tanh", {}, {}, [](Value x, double, double) { return spell::unary(Fn::tanh, x); }},
    {"thresholdedrelu",
     1,
     {},
     [](Value x, double alpha, double) {
       const Value passes = spell::less(alpha, x);
       return spell::select(passes, x, spell::number(x, 0));
     }},
});

struct Activation {
  const ActivationKind* kind;
  double alpha;
  double beta;

  Value operator()(Value x) const { return kind->apply(x, alpha, beta); }
};

// Those of every direction. Each takes from the lists of parameters only what it needs.
std::vector<Activation> read_activations(Call& call, const std::vector<std::string>& defaults,
                                         size_t directions) {
  std::vector<std::string> names;
  for (size_t i = 0; i < directions; ++i)
    names.insert(names.end(), defaults.begin(), defaults.end());
  if (const auto* given = call.attribute<std::vector<std::string>>("activations")) {
    if (given->size() < names.size())
      throw invalid(fmt::format("it needs {} activations", names.size()));
    names = *given;
  }
  const auto reader = [&](std::string_view name) {
    return [list = call.attribute<std::vector<float>>(name),
            next = size_t{0}](std::optional<double> otherwise) mutable -> double {
      return otherwise && list && next < list->size() ? (*list)[next++] : otherwise.value_or(0);
    };
  };
  auto alpha = reader("activation_alpha"), beta = reader("activation_beta");
  std::vector<Activation> activations;
  for (std::string& name : names) {
    std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
    const auto* kind = std::ranges::find(activation_kinds, name, &ActivationKind::name);
    if (kind == activation_kinds.end()) throw unsupported("the activation " + quote(name));
    activations.push_back({kind, alpha(kind->alpha), beta(kind->beta)});
  }
  return activations;
}

// What a cell has at one time, in one direction.
struct Moment {
  Values states;  // [batch, hidden] each. The first is the output.
  Value input;    // [batch, gates * hidden]: the input's product, with the biases.
  Value weights;  // [hidden, gates * hidden], for the first state.
  std::optional<Value> extra;
  std::span<const Activation> activations;
  double clip;

  // The columns of `count` gates.
  Value gates(Value x, int first, int count = 1) const {
    const Index& hidden = weights.dim(0);
    return ops::slice(x, x.rank() - 1, hidden * first, hidden * count);
  }

  Value activate(size_t which, Value x) const {
    return activations[which](std::isinf(clip) ? x : spell::clip(x, -clip, clip));
  }
};

Values plain_cell(const Moment& now) {
  return {now.activate(0, ops::matmul(now.states[0], now.weights) + now.input)};
}

// If there is an `extra`, it is the state's bias, and the reset gate comes after the product.
Values gru_cell(const Moment& now) {
  const Value h = now.states[0];
  const Value product = now.extra ? ops::matmul(h, now.weights) + *now.extra
                                  : ops::matmul(h, now.gates(now.weights, 0, 2));
  const auto gate = [&](int number) {
    const Value own = now.gates(product, number);
    return now.activate(0, own + now.gates(now.input, number));
  };
  const Value update = gate(0), reset = gate(1),
              gated = reset * (now.extra ? now.gates(product, 2) : h);
  const Value memory = now.extra ? gated : ops::matmul(gated, now.gates(now.weights, 2));
  const Value candidate = now.activate(1, memory + now.gates(now.input, 2));
  const Value kept = update * h;
  return {(spell::number(h, 1) - update) * candidate + kept};
}

// The gates are input, output, forget and cell. `extra` is the peepholes of the first three.
template <bool couples_gates>
Values lstm_cell(const Moment& now) {
  const Value sums = ops::matmul(now.states[0], now.weights) + now.input, old = now.states[1];
  const auto gate = [&](int number, Value cell) {
    const Value sum = now.gates(sums, number);
    return now.activate(0, now.extra ? sum + now.gates(*now.extra, number) * cell : sum);
  };
  const Value input = gate(0, old);
  const Value kept = old * (couples_gates ? spell::number(old, 1) - input : gate(2, old));
  const Value cell = kept + input * now.activate(1, now.gates(sums, 3));
  const Value output = gate(1, cell);
  return {output * now.activations[2](cell), cell};
}

struct Cell {
  Values (*step)(const Moment&);
  int gates;
  std::vector<std::string> activations;
  size_t states = 1;
  bool keeps_bias_apart = false;
  std::optional<Value> peepholes;
};

// `first` has the inputs of all times. A sequence rests once it has reached its length.
// Returns the last states, and then the outputs of all times.
Values run_over_time(Known& known, const Cell& cell, const Moment& first,
                     std::optional<Value> lengths, bool backwards) {
  const Index count = first.input.dim(0);
  const auto step = [&](const Index& i, const Values& states, const auto& bring) {
    const Index time = backwards ? count - 1 - i : i;
    Moment now = first;
    now.states = states;
    now.input = spell::element_at(bring(first.input), 0, time);
    now.weights = bring(first.weights);
    if (first.extra) now.extra = bring(*first.extra);
    Values next = cell.step(now);
    if (!lengths) return spell::Iteration{next, {next[0]}};
    const Value ends = bring(*lengths), runs = spell::less(spell::count(ends, time), ends);
    const Value output = spell::select(runs, next[0], spell::number(next[0], 0));
    for (size_t s = 0; s < next.size(); ++s) next[s] = spell::select(runs, next[s], states[s]);
    return spell::Iteration{next, {output}};
  };
  Values results;
  if (count == 1) {
    const spell::Iteration only = step(0, first.states, std::identity());
    results = only.states;
    results.push_back(spell::unsqueeze(only.stacked[0], {0}));
  } else {
    results = spell::repeat(*first.input.graph, known, {.count = count, .states = first.states},
                            [&](spell::Nested& inside, const Index& i, const Values& states) {
                              return step(i, states, [&](Value x) { return inside.bring(x); });
                            });
  }
  if (backwards) results.back() = spell::reverse(results.back(), 0);
  if (lengths)
    for (Value& state : std::span(results).first(cell.states)) {
      const Value ran = spell::less(0, *lengths);
      state = spell::select(ran, state, spell::number(state, 0));
    }
  return results;
}

// Sizes that need only be equal at run time take the given forms.
Value shaped(Value x, const Shape& shape, std::string_view what) {
  spell::need_shape(
      x, shape,
      fmt::format("{} is {}, and should be {}", what, to_string(x.shape()), to_string(shape)));
  return ops::reshape(x, shape);
}

Values recur(Call& call, const Cell& cell) {
  const auto backwards = call.choice<std::vector<bool>>(
      "direction", {{"forward", {false}}, {"reverse", {true}}, {"bidirectional", {false, true}}});
  const bool batch_first = call.flag("layout");
  const auto laid_out = [&](Value x) {
    spell::need_rank(x, 3, 3, "a tensor of 3 dimensions");
    return batch_first ? ops::transpose(x, {1, 0, 2}) : x;
  };
  const Value x = laid_out(call.input(0));
  spell::need_rank(call.input(2), 3, 3, "weights of 3 dimensions");
  const Index hidden =
      call.attribute<int64_t>("hidden_size") ? call.positive("hidden_size") : call.input(2).dim(2);
  const Index& batch = x.dim(1);
  const Index ways = std::ssize(backwards), width = hidden * cell.gates;
  const auto optional = [&](std::optional<Value> given, const Shape& shape, std::string_view what) {
    return given ? shaped(*given, shape, what) : ops::broadcast(spell::number(x, 0), shape);
  };
  const Value w = shaped(call.input(1), {ways, width, x.dim(2)}, "W");
  const Value r = shaped(call.input(2), {ways, width, hidden}, "R");
  const Value biases = optional(call.optional_input(3), {ways, 2 * width}, "B");
  std::optional<Value> lengths = call.optional_input(4);
  if (lengths) lengths = spell::unsqueeze(shaped(*lengths, {batch}, "sequence_lens"), {1});
  Values initial;
  for (size_t i = 0; i < cell.states; ++i) {
    const std::optional<Value> given = call.optional_input(5 + i);
    initial.push_back(
        optional(given ? laid_out(*given) : given, {ways, batch, hidden}, "an initial state"));
  }
  const std::vector<Activation> activations =
      read_activations(call, cell.activations, backwards.size());

  std::vector<Values> parts(cell.states + 1);
  for (int way = 0; way < ways.constant(); ++way) {
    const auto own = [&](Value all) { return spell::element_at(all, 0, way); };
    const Value bias = ops::slice(own(biases), 0, 0, width),
                state_bias = ops::slice(own(biases), 0, width, width);
    const Value rows = spell::flatten(x, 2),
                products = ops::matmul(rows, ops::transpose(own(w), {1, 0}));
    Moment first{
        .input = ops::reshape(products + (cell.keeps_bias_apart ? bias : bias + state_bias),
                              {x.dim(0), batch, width}),
        .weights = ops::transpose(own(r), {1, 0}),
        .activations = std::span(activations).subspan(way * cell.activations.size()),
        .clip = call.real("clip", INFINITY)};
    for (const Value state : initial) first.states.push_back(own(state));
    if (cell.keeps_bias_apart) first.extra = state_bias;
    if (cell.peepholes) first.extra = own(shaped(*cell.peepholes, {ways, 3 * hidden}, "P"));
    const Values results = run_over_time(call.known(), cell, first, lengths, backwards[way]);
    parts[0].push_back(spell::unsqueeze(results.back(), {1}));
    for (size_t i = 0; i < cell.states; ++i)
      parts[i + 1].push_back(spell::unsqueeze(results[i], {0}));
  }
  const auto join = [](const Values& all, int axis) {
    return all.size() == 1 ? all[0] : ops::concat(all, axis);
  };
  const Value y = join(parts[0], 1);
  Values outputs{batch_first ? ops::transpose(y, {2, 0, 1, 3}) : y};
  for (const Values& state : std::span(parts).subspan(1))
    outputs.push_back(laid_out(join(state, 0)));
  return outputs;
}

}  // namespace

Values gru(Call& call) {
  return recur(call, {.step = gru_cell,
                      .gates = 3,
                      .activations = {"sigmoid", "tanh"},
                      .keeps_bias_apart = call.flag("linear_before_reset")});
}

Values lstm(Call& call) {
  return recur(call, {.step = call.flag("input_forget") ? lstm_cell<true> : lstm_cell<false>,
                      .gates = 4,
                      .activations = {"sigmoid", "tanh", "tanh"},
                      .states = 2,
                      .peepholes = call.optional_input(7)});
}

Values rnn(Call& call) {
  return recur(call, {.step = plain_cell, .gates = 1, .activations = {"tanh"}});
}

}  // namespace burnish::onnx::convert
