#include "frontend/spell/attention.h"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/products.h"
#include "frontend/spell/statistics.h"
#include "ir/print.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/iota.h"
#include "ops/matmul.h"
#include "ops/reshape.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::spell {
namespace {

constexpr double hidden = -std::numeric_limits<double>::infinity();

void need_heads(Value x) { need_rank(x, 4, 4, "a batch, heads, tokens and features"); }

// The matrix product, where each head of `b` serves a group of the heads of `a`.
Value grouped_product(Value a, Value b) {
  if (a.dim(1) == b.dim(1) || b.dim(1) == 1) return ops::matmul(a, b);
  const Index groups = max(b.dim(1), 1);
  a.graph->require(is_equal(mod(a.dim(1), groups), 0),
                   fmt::format("{} heads of queries cannot share {} of keys", to_string(a.dim(1)),
                               to_string(b.dim(1))));
  const Shape grouped{a.dim(0), groups, floor_div(a.dim(1), groups), a.dim(2), a.dim(3)};
  const Value y = ops::matmul(ops::reshape(a, grouped), unsqueeze(b, {2}));
  return ops::reshape(y, {y.dim(0), a.dim(1), y.dim(3), y.dim(4)});
}

std::optional<Value> total_bias(Value scores, const Attention& how) {
  Values terms;
  for (const Value bias : how.biases) terms.push_back(ops::cast(bias, scores.dtype()));
  if (!how.visible.empty()) {
    const Value zero = number(scores, 0), lowest = number(scores, hidden);
    terms.push_back(select(fold(Fn::bit_and, how.visible), zero, lowest));
  }
  if (terms.empty()) return std::nullopt;
  const Value bias = fold(Fn::add, terms);
  need_rank(bias, 0, 4, "a mask of at most four dimensions");
  return unsqueeze(bias, axes_between(0, 4 - bias.rank()));
}

Value softmax_with_sinks(Value scores, std::optional<Value> sinks) {
  if (!sinks) return softmax(scores, {3});
  const Value column = ops::broadcast(along(ops::cast(*sinks, scores.dtype()), 1, 4),
                                      {scores.dim(0), scores.dim(1), scores.dim(2), 1});
  return ops::slice(softmax(ops::concat({scores, column}, 3), {3}), 3, 0, scores.dim(3));
}

}  // namespace

Value split_heads(Value x, const Index& heads) {
  need_rank(x, 3, 3, "a batch, tokens and features");
  const Shape split{x.dim(0), x.dim(1), heads, floor_div(x.dim(2), max(heads, 1))};
  return ops::transpose(ops::reshape(x, split), {0, 2, 1, 3});
}

Value merge_heads(Value x) {
  return ops::reshape(ops::transpose(x, {0, 2, 1, 3}), {x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Value query_positions(Value offset, const Index& queries) {
  return per_item(offset) + along(ops::iota(*offset.graph, queries), 2, 4);
}

Value key_positions(Graph& graph, const Index& keys) { return along(ops::iota(graph, keys), 3, 4); }

Value per_item(Value numbers) { return along(ops::cast(numbers, DType::i64), 0, 4); }

Attended attend(Value q, Value k, Value v, const Attention& how) {
  for (const Value x : {q, k, v}) need_heads(x);
  const double scale =
      how.scale ? *how.scale
                : 1 / std::sqrt(static_cast<double>(need_constant(q.dim(3), "a head's width")));
  const Value scores = grouped_product(q, transpose_matrices(k)) * scale;
  const Value capped =
      how.soft_cap > 0 ? unary(Fn::tanh, scores * (1 / how.soft_cap)) * how.soft_cap : scores;
  const std::optional<Value> bias = total_bias(scores, how);
  const Value biased = bias ? ops::reshape(capped + *bias, scores.shape()) : capped;
  const Value logits = how.edit_scores(ops::cast(biased, how.softmax_type.value_or(q.dtype())));
  Value weights = ops::cast(how.edit_weights(softmax_with_sinks(logits, how.sinks)), q.dtype());
  if (bias && how.zeros_if_blind) {
    const Value best = reduce(*bias, Reducer::max, {3});
    const Value blind = equal(best, number(best, hidden));
    weights = select(blind, number(weights, 0), weights);
  }
  return {scores, capped, biased, weights, grouped_product(weights, ops::cast(v, q.dtype()))};
}

Value rotate(Value x, Value cos, Value sin, bool interleaved) {
  need_heads(x);
  for (const Value table : {cos, sin}) need_rank(table, 3, 3, "a batch, tokens and angles");
  const Index pairs = cos.dim(2), turned = 2 * pairs;
  const int64_t step = interleaved ? 2 : 1;
  const Value first = ops::slice(x, 3, 0, pairs, step);
  const Value second = ops::slice(x, 3, interleaved ? 1 : pairs, pairs, step);
  const Value c = unsqueeze(cos, {1}), s = unsqueeze(sin, {1});
  const Value cos_first = c * first, sin_first = s * first;
  const Value real = cos_first - s * second, imaginary = sin_first + c * second;
  const int axis = interleaved ? 4 : 3;
  const Value y =
      ops::reshape(ops::concat({unsqueeze(real, {axis}), unsqueeze(imaginary, {axis})}, axis),
                   {x.dim(0), x.dim(1), x.dim(2), turned});
  if (turned == x.dim(3)) return y;
  return ops::concat({y, ops::slice(x, 3, turned, x.dim(3) - turned)}, 3);
}

}  // namespace burnish::spell
