#include <fmt/format.h>

#include <array>

#include "frontend/onnx/microsoft.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/attention.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/products.h"
#include "ops/broadcast.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/iota.h"
#include "ops/measure.h"
#include "ops/reshape.h"
#include "ops/sizes.h"
#include "ops/slice.h"
#include "ops/transpose.h"

namespace burnish::onnx::microsoft {
namespace {

constexpr int64_t query = 0, key = 1, value = 2;

// Of the queries, the keys and the values.
using Three = std::array<Index, 3>;

// One of three runs of features that lie side by side.
Value part_of(Value packed, const Three& widths, int64_t which) {
  spell::need_rank(packed, 1, 3, "packed queries, keys and values");
  packed.graph->require(
      is_equal(packed.dim(-1), widths[0] + widths[1] + widths[2]),
      fmt::format("{} does not divide into queries, keys and values", to_string(packed.type())));
  Index start = 0;
  for (const Index& width : std::span(widths).first(which)) start = start + width;
  return ops::slice(packed, packed.rank() - 1, start, widths[which]);
}

void refuse_flag(Call& call, std::string_view name) {
  if (call.flag(name)) throw unsupported(name);
}

spell::Attention with_scale(Call& call) {
  const float scale = call.real("scale", 0);
  return {.scale = scale == 0 ? std::nullopt : std::optional<double>(scale)};
}

// Which keys a mask keeps. A vector holds each item's length, and may go on with each one's start.
Value kept_by(Value mask, const Index& batch, const Index& keys) {
  spell::need_rank(mask, 1, 3, "a mask of one to three dimensions");
  if (mask.rank() > 1)
    return spell::less(0, spell::unsqueeze(mask, spell::axes_between(1, 5 - mask.rank())));
  const Value place = spell::key_positions(*mask.graph, keys);
  const auto is_before = [&](const Index& start) {
    return spell::less(place, spell::per_item(ops::slice(mask, 0, start, batch)));
  };
  if (mask.dim(0) == 2 * batch)
    return ops::elementwise(Fn::bit_and,
                            {is_before(0), spell::unary(Fn::bit_not, is_before(batch))});
  mask.graph->require(is_equal(mask.dim(0), batch),
                      fmt::format("the mask {} does not hold one length for each item of the batch",
                                  to_string(mask.type())));
  return is_before(0);
}

// What Attention and MultiHeadAttention share. The keys include the past ones.
spell::Attended attend(Call& call, Value q, Value k, Value v, const Index& past,
                       size_t mask_input) {
  spell::Attention how = with_scale(call);
  const double filter = call.real("mask_filter_value", -10000);
  if (const std::optional<Value> mask = call.optional_input(mask_input)) {
    const Value kept = kept_by(*mask, q.dim(0), k.dim(2)), zero = spell::number(q, 0);
    how.biases.push_back(spell::select(kept, zero, spell::number(q, filter)));
  }
  if (const std::optional<Value> bias = call.optional_input(5)) how.biases.push_back(*bias);
  if (call.flag("unidirectional")) {
    call.graph().require(is_equal(past + q.dim(2), k.dim(2)),
                         "it is unidirectional, and has other new keys than queries");
    const Value place = spell::query_positions(ops::sizes(call.graph(), {past}), q.dim(2));
    how.visible.push_back(spell::less(spell::key_positions(call.graph(), k.dim(2)) - place, 1));
  }
  return spell::attend(q, k, v, how);
}

// The rows of the two caches from input `first` on. Positions are [batch, tokens].
Value rotate(Call& call, Value x, size_t first, Value positions, bool interleaved) {
  const Value cos = ops::gather(call.input(first), positions, 0);
  return spell::rotate(x, cos, ops::gather(call.input(first + 1), positions, 0), interleaved);
}

Value positions_from(Value offset, const Index& tokens) {
  return spell::squeeze(spell::query_positions(offset, tokens), {1, 3});
}

// A cache of `length` places. Each item has its first `used` tokens of `past`, then those of
// `fresh`, and then zeros.
Value extend_cache(std::optional<Value> past, Value fresh, Value used, const Index& length) {
  Graph& graph = *fresh.graph;
  const Value all = past ? ops::concat({*past, fresh}, 2) : fresh;
  const Value rows = ops::reshape(ops::transpose(all, {0, 2, 1, 3}),
                                  {all.dim(0) * all.dim(2), all.dim(1), all.dim(3)});
  const Value place = spell::along(ops::iota(graph, length), 2, 4), beyond = place - used;
  const Value is_old = spell::less(beyond, 0);
  const Value row =
      spell::select(is_old, place, beyond + spell::count(place, all.dim(2) - fresh.dim(2)));
  const Value item = spell::per_item(ops::iota(graph, all.dim(0)));
  const Value positions = spell::squeeze(item * spell::count(item, all.dim(2)) + row, {1, 3});
  const Value taken = ops::transpose(ops::gather(rows, positions, 0), {0, 2, 1, 3});
  const Value is_filled = spell::less(beyond, spell::count(place, fresh.dim(2)));
  return spell::select(is_filled, taken, spell::number(taken, 0));
}

Index total_length(Call& call, Value given) {
  if (const std::optional<Indices> known = call.indices_if_known(given);
      known && known->size() == 1)
    return known->front();
  constexpr int64_t typical = 128;
  return ops::measure(given, {1, Graph::largest_dimension}, typical, "total_sequence_length");
}

}  // namespace

Values attention(Call& call) {
  refuse_flag(call, "do_rotary");
  refuse_flag(call, "past_present_share_buffer");
  call.ignore({"rotary_embedding_dim"});
  const Value weights = call.input(1);
  spell::need_rank(weights, 2, 2, "a matrix of weights");
  const Index third = floor_div(weights.dim(1), 3);
  Three widths{third, third, third};
  if (call.attribute<std::vector<int64_t>>("qkv_hidden_sizes")) {
    const std::vector<int64_t> sizes = call.sizes("qkv_hidden_sizes", 3, 1);
    widths = {sizes[query], sizes[key], sizes[value]};
  }
  const auto project = [&](int64_t which) {
    Value y = spell::matrix_product(call.input(0), part_of(weights, widths, which));
    if (const std::optional<Value> bias = call.optional_input(2))
      y = y + part_of(*bias, widths, which);
    return spell::split_heads(y, call.positive("num_heads"));
  };
  const Value q = project(query);
  Value k = project(key), v = project(value);

  Values results;
  const std::optional<Value> past = call.optional_input(4);
  if (past || (call.output_count() > 1 && k.shape() == v.shape())) {
    Value present = ops::concat({spell::unsqueeze(k, {0}), spell::unsqueeze(v, {0})}, 0);
    if (past) {
      present = ops::concat({*past, present}, 3);
      k = spell::squeeze(ops::slice(present, 0, 0, 1), {0});
      v = spell::squeeze(ops::slice(present, 0, 1, 1), {0});
    }
    results.push_back(present);
  }
  results.insert(results.begin(),
                 spell::merge_heads(attend(call, q, k, v, k.dim(2) - q.dim(2), 3).result));
  return results;
}

Values group_query_attention(Call& call) {
  refuse_flag(call, "sliding_window_cache");
  if (call.integer("qk_output", 0) != 0) throw unsupported("qk_output");
  if (call.integer("kv_cache_bit_width", 0) != 0) throw unsupported("a quantised cache");
  for (const std::string_view name : {"k_quant_type", "v_quant_type"})
    call.choice<bool>(name, {{"NONE", false}});
  call.ignore({"qk_norm_epsilon"});  // The weights that it goes with are refused.
  const int64_t heads = call.positive("num_heads"), shared = call.positive("kv_num_heads");
  spell::need_rank(call.input(0), 3, 3, "a batch, tokens and features");
  const bool is_packed = !call.optional_input(1);
  const Index width = floor_div(call.input(0).dim(2), heads + 2 * shared);
  const auto read = [&](int64_t which) {
    return spell::split_heads(
        is_packed ? part_of(call.input(0), {width * heads, width * shared, width * shared}, which)
                  : call.input(which),
        which == query ? heads : shared);
  };
  Value q = read(query), k = read(key);
  const Index tokens = q.dim(2), total = total_length(call, call.input(6));
  call.graph().require(is_equal(k.dim(2), tokens), "it has other new keys than queries");

  // A first prompt is padded at its end. After that, each item has its own past.
  const Value ends = spell::per_item(call.input(5)) + 1, zero = spell::number(ends, 0);
  const Value is_first = spell::less(spell::count(ends, total - tokens), 1);
  const Value used = spell::select(is_first, zero, ends - spell::count(ends, tokens));
  const bool interleaved = call.flag("rotary_interleaved");
  const std::optional<Value> given_positions = call.optional_input(9);
  if (call.flag("do_rotary")) {
    const Value positions = given_positions.value_or(positions_from(used, tokens));
    q = rotate(call, q, 7, positions, interleaved);
    k = rotate(call, k, 7, positions, interleaved);
  } else {
    for (const size_t unused_cache : {7, 8}) call.optional_input(unused_cache);
  }

  const std::optional<Value> past = call.optional_input(3);
  if (past) spell::need_rank(*past, 4, 4, "a batch, heads, tokens and features");
  const Index length = past ? max(total, past->dim(2)) : total;
  const Value keys = extend_cache(past, k, used, length);
  const Value values = extend_cache(call.optional_input(4), read(value), used, length);

  spell::Attention how = with_scale(call);
  how.soft_cap = call.real("softcap", 0);
  const Value place = spell::key_positions(call.graph(), length);
  const Value ahead = place - spell::query_positions(used, tokens);
  how.visible.push_back(spell::less(place, ends));
  if (call.flag("causal", true)) how.visible.push_back(spell::less(ahead, 1));
  if (const int64_t window = call.integer("local_window_size", -1); window >= 0) {
    how.visible.push_back(spell::less(static_cast<double>(-window), ahead));
    how.zeros_if_blind = true;
  }
  if (const std::optional<Value> bias = call.optional_input(10)) {
    spell::need_rank(*bias, 4, 4, "a bias for each score");
    how.biases.push_back(spell::pad_or_crop(*bias, Indices(4), {0, 0, 0, length - bias->dim(3)}));
  }
  how.sinks = call.optional_input(11);
  if (call.integer("smooth_softmax", 0) == 1 && !how.sinks) how.sinks = spell::number(q, 0);
  return {spell::merge_heads(spell::attend(q, keys, values, how).result), keys, values};
}

Values multi_head_attention(Call& call) {
  if (!call.optional_input(2)) throw unsupported("packing queries, keys and values into one input");
  for (const int64_t which : {query, key, value})
    spell::need_rank(call.input(which), 3, which == query ? 3 : 4, "a batch, tokens and features");
  const int64_t heads = call.positive("num_heads");
  const Index width = call.input(query).dim(2);
  // Keys and values that already have heads come from a cache, and so have their bias too.
  const auto read = [&](int64_t which) {
    Value x = call.input(which);
    if (x.rank() == 4) return x;
    if (const std::optional<Value> bias = call.optional_input(3)) {
      spell::need_rank(*bias, 1, 1, "a vector of biases");
      x = x + part_of(*bias, {width, width, bias->dim(0) - 2 * width}, which);
    }
    return spell::split_heads(x, heads);
  };
  const Value q = read(query);
  Value k = read(key), v = read(value);
  const Index new_keys = k.dim(2);
  if (call.optional_input(6) || call.optional_input(7)) {
    k = ops::concat({call.input(6), k}, 2);
    v = ops::concat({call.input(7), v}, 2);
  }
  return {spell::merge_heads(attend(call, q, k, v, k.dim(2) - new_keys, 4).result), k, v};
}

Values rotary_embedding(Call& call) {
  refuse_flag(call, "is_packed_batching");
  if (call.real("scale", 1) != 1) throw unsupported("a scale");
  const Value given = call.input(0), table = call.input(2);
  spell::need_rank(given, 3, 4, "three or four dimensions");
  spell::need_rank(table, 2, 2, "the angles of each position");
  const int64_t stated = call.integer("num_heads", 0),
                turned = call.integer("rotary_embedding_dim", 0);
  const Index heads = stated > 0 ? stated : floor_div(given.dim(2), max(2 * table.dim(1), 1));
  const Value x = given.rank() == 3 ? spell::split_heads(given, heads) : given;
  // One position is that of the first token.
  Value positions = call.input(1);
  if (positions.rank() < 2) positions = positions_from(ops::reshape(positions, {}), x.dim(2));

  const Index pairs = floor_div(turned > 0 ? turned : x.dim(3), 2);
  const auto angles = [&](size_t input) {
    spell::need_rank(call.input(input), 2, 2, "the angles of each position");
    return ops::gather(ops::slice(call.input(input), 1, 0, pairs), positions, 0);
  };
  const Value cos = angles(2), y = spell::rotate(x, cos, angles(3), call.flag("interleaved"));
  return {given.rank() == 3 ? spell::merge_heads(y) : y};
}

}  // namespace burnish::onnx::microsoft
