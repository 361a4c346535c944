// The layers that stand in for attention with a state of a fixed size.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontend/onnx/convert.h"
#include "frontend/spell/activations.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/attention.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/products.h"
#include "frontend/spell/windows.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/loop.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::onnx::convert {
namespace {

struct UpdateRule {
  bool decays;
  bool corrects;
};

// The given state, or else zeros.
Value first_state(std::optional<Value> given, Value like, const Shape& shape) {
  const Value zeros = ops::broadcast(spell::number(like, 0), shape);
  if (!given) return zeros;
  spell::need_rank(*given, zeros.rank(), zeros.rank(), "a state like the next one");
  spell::need_shape(*given, shape,
                    fmt::format("its past state is {}, and should be {}", to_string(given->type()),
                                to_string(zeros.type())));
  return ops::reshape(ops::cast(*given, like.dtype()), shape);
}

Value repeat_heads(Value x, int64_t times) {
  Shape shape = x.shape();
  shape[1] = shape[1] * times;
  return ops::reshape(spell::tile(spell::unsqueeze(x, {2}), {1, 1, times, 1, 1}), shape);
}

}  // namespace

Values causal_conv_with_state(Call& call) {
  const Value x = call.input(0), weights = call.input(1);
  spell::need_rank(x, 3, 3, "a batch, channels and a length");
  spell::need_rank(weights, 3, 3, "one filter for each channel");
  const int64_t taps = spell::need_constant(weights.dim(2), "the size of the kernel");
  if (taps == 0) throw invalid("its kernel is empty");
  const int64_t dilation = call.opset() >= 29 ? call.positive("dilation", 1) : 1;
  const spell::Sliding sliding{{taps}, {{1}, {dilation}}, {0}, {0}};
  const Index history = sliding.span(0) - 1;
  const Value past = first_state(call.optional_input(3), x, {x.dim(0), x.dim(1), history});
  const Value whole = history == 0 ? x : ops::concat({past, x}, 2);
  const Value state = ops::slice(whole, 2, x.dim(2), history);
  const std::optional<Value> bias = call.optional_input(2);
  const bool gates =
      call.choice<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}});
  if (x.dim(2) == 0) return {x, state};
  const Value y = spell::conv(whole, weights, bias, sliding,
                              spell::need_constant(x.dim(1), "the number of channels"));
  return {gates ? spell::swish(y, 1) : y, state};
}

// Each head keeps a matrix from keys to values, which every token updates and then reads.
Values linear_attention(Call& call) {
  call.ignore({"chunk_size"});  // A hint for speed.
  const auto rule = call.choice<UpdateRule>("update_rule", {{"gated_delta", {true, true}},
                                                            {"linear", {false, false}},
                                                            {"gated", {true, false}},
                                                            {"delta", {false, true}}});
  const int64_t q_heads = call.positive("q_num_heads"), k_heads = call.positive("kv_num_heads");
  const int64_t v_heads = call.opset() >= 29 ? call.integer("v_num_heads", 0) : 0;
  if (q_heads % k_heads != 0 || v_heads < 0 || v_heads % k_heads != 0 ||
      (v_heads > 0 && q_heads != k_heads))
    throw invalid("its numbers of heads do not fit together");
  const int64_t heads = std::max(v_heads, k_heads), group = q_heads / k_heads;
  const auto read = [&](size_t position, const Index& count) {
    return spell::split_heads(ops::cast(call.input(position), DType::f32), count);
  };
  const Value q = repeat_heads(read(0, q_heads), heads / k_heads);
  const Value k = repeat_heads(read(1, k_heads), heads / k_heads), v = read(2, heads);
  const Index &batch = q.dim(0), &tokens = q.dim(2), &width = q.dim(3);
  const Shape shape{batch, heads, width, v.dim(3)};
  const std::optional<Value> past = call.optional_input(3);
  const Value first = first_state(past, v, shape);

  ops::Subgraph body{call.graph().nested(), {}};
  const Var step =
      body.graph.add_symbol("token", 0, {0, std::max<int64_t>(tokens.bounds().high, 1) - 1});
  Value state = body.graph.add_input("state", first.type());
  const auto this_token = [&](Value x) {
    call.graph().require(is_equal(x.dim(2), tokens), "its inputs differ in length");
    // Without tokens the body never runs, but it still needs one to be written for.
    if (tokens == 0) x = ops::pad(x, Indices(4), {0, 0, 1, 0});
    body.captures.push_back(x);
    return ops::slice(body.graph.add_input("tokens", x.type()), 2, step, 1);
  };
  const Value query = ops::reshape(this_token(q), {batch, heads, group, width});
  const Value key = this_token(k);
  Value value = this_token(v);
  if (rule.decays)
    state = state * spell::unary(Fn::exp, spell::transpose_matrices(this_token(read(4, heads))));
  if (rule.corrects) {
    spell::need_rank(call.input(5), 3, 3, "a batch, tokens and rates");
    const Value rate = this_token(read(5, call.input(5).dim(2)));
    value = rate * (value - ops::matmul(key, state));
  }
  state = state + spell::transpose_matrices(key) * value;
  body.graph.add_output("state", state);
  body.graph.add_output("result", ops::matmul(query, state));
  const bool keeps_states = call.opset() >= 29 && call.output_count() > 2;
  if (keeps_states) body.graph.add_output("states", state);
  const Values last = ops::loop(call.graph(), {tokens, step}, {first}, std::move(body));

  double scale = call.real("scale", 0);
  if (scale == 0)
    scale = 1 / std::sqrt(static_cast<double>(spell::need_constant(width, "a head's width")));
  const auto by_item = [](Value stack) { return ops::transpose(stack, {1, 0, 2, 3, 4}); };
  const Value y = ops::reshape(by_item(last[1]), {batch, tokens, v.dim(3) * heads * group}) * scale;
  const DType type = call.input(0).dtype(), state_type = past ? past->dtype() : type;
  Values results{ops::cast(y, type), ops::cast(last[0], state_type)};
  if (keeps_states) results.push_back(ops::cast(by_item(last[2]), state_type));
  return results;
}

}  // namespace burnish::onnx::convert
