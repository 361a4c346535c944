#include <fmt/format.h>

#include <limits>

#include "frontend/onnx/convert.h"
#include "frontend/onnx/structure.h"
#include "frontend/spell/arithmetic.h"
#include "frontend/spell/attention.h"
#include "frontend/spell/axes.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "ops/gather.h"
#include "ops/reshape.h"
#include "ops/sizes.h"

namespace burnish::onnx::convert {
namespace {

// A tensor of three dimensions has its heads side by side, and an attribute counts them.
Value with_heads(Call& call, Value x, std::string_view attribute) {
  if (x.rank() == 3) return spell::split_heads(x, call.positive(attribute));
  spell::need_rank(x, 4, 4, "three or four dimensions");
  call.ignore({attribute});
  return x;
}

spell::Attention scale_and_precision(Call& call) {
  spell::Attention how;
  if (const auto* scale = call.attribute<float>("scale")) how.scale = *scale;
  if (const auto* type = call.attribute<int64_t>("softmax_precision"))
    how.softmax_type = to_dtype(*type);
  return how;
}

// A mask may stop short of the last keys, and then hides them.
void add_mask(Call& call, Value mask, const Index& keys, spell::Attention& how) {
  const bool is_boolean = mask.dtype() == DType::boolean;
  if (mask.rank() > 0 && (mask.dim(-1) != 1 || call.opset() >= 24)) {
    Indices after(mask.rank());
    after.back() = keys - mask.dim(-1);
    mask = ops::pad(mask, Indices(mask.rank()), after, ops::PadMode::constant,
                    is_boolean ? 0 : -std::numeric_limits<double>::infinity());
  }
  (is_boolean ? how.visible : how.biases).push_back(mask);
  how.zeros_if_blind = true;
}

std::optional<double> window_size(Call& call, std::string_view name) {
  const int64_t size = call.opset() >= 25 ? call.integer(name, -1) : -1;
  if (size < -1) throw invalid(fmt::format("its {} is {}", name, size));
  return size < 0 ? std::nullopt : std::optional(static_cast<double>(size));
}

// The queries follow the `past` keys, or else end where the valid keys do.
void limit_positions(Call& call, const Index& queries, const Index& past, const Index& keys,
                     spell::Attention& how) {
  const Value key = spell::key_positions(call.graph(), keys);
  Value offset = ops::sizes(call.graph(), {past});
  if (const std::optional<Value> lengths = call.optional_input(6)) {
    if (call.optional_input(4)) throw invalid("it has both a past and nonpad_kv_seqlen");
    const Value ends = spell::per_item(*lengths);
    how.visible.push_back(spell::less(key, ends));
    how.zeros_if_blind = true;
    offset = ends - spell::count(ends, queries);
  }
  const Value ahead = key - spell::query_positions(offset, queries);
  if (call.flag("is_causal")) how.visible.push_back(spell::less(ahead, 1));
  if (const std::optional<double> right = window_size(call, "right_window_size"))
    how.visible.push_back(spell::less(ahead, *right + 1));
  if (const std::optional<double> left = window_size(call, "left_window_size")) {
    how.visible.push_back(spell::less(-*left - 1, ahead));
    how.zeros_if_blind = true;
  }
}

}  // namespace

Values attention(Call& call) {
  const Value q = with_heads(call, call.input(0), "q_num_heads");
  Value k = with_heads(call, call.input(1), "kv_num_heads");
  Value v = with_heads(call, call.input(2), "kv_num_heads");
  const Index new_keys = k.dim(2);
  if (call.optional_input(4) || call.optional_input(5)) {
    k = ops::concat({call.input(4), k}, 2);
    v = ops::concat({call.input(5), v}, 2);
  }

  spell::Attention how = scale_and_precision(call);
  how.soft_cap = call.real("softcap", 0);
  if (const std::optional<Value> mask = call.optional_input(3))
    add_mask(call, *mask, k.dim(2), how);
  limit_positions(call, q.dim(2), k.dim(2) - new_keys, k.dim(2), how);

  const auto [scores, capped, biased, weights, y] = spell::attend(q, k, v, how);
  const Values stages{scores, capped, biased, weights};
  const int64_t stage = call.integer("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages))
    throw invalid(fmt::format("there is no qk_matmul_output_mode {}", stage));
  return {call.input(0).rank() == 3 ? spell::merge_heads(y) : y, k, v, stages[stage]};
}

Items flex_attention(Call& call, Scope& scope, const Items& inputs) {
  const auto editor = [&](std::string_view name) {
    return [&call, &scope, name](Value x) {
      const auto* body = call.attribute<Subgraph>(name);
      if (!body) return x;
      const Values results = as_tensors(scope.run(**body, {x}));
      if (results.size() != 1 || results[0].rank() != x.rank())
        throw invalid(fmt::format("its {} must give one tensor like the one it takes", name));
      return ops::reshape(results[0], x.shape());
    };
  };
  const Values given = as_tensors(inputs);
  if (given.size() != 3) throw invalid("it takes queries, keys and values");
  const Value q = given[0];
  spell::Attention how = scale_and_precision(call);
  if (!how.softmax_type && size_bytes(q.dtype()) == 2) how.softmax_type = DType::f32;
  how.edit_scores = editor("score_mod");
  how.edit_weights = editor("prob_mod");
  return {spell::attend(q, given[1], given[2], how).result};
}

Values rotary_embedding(Call& call) {
  const Value x = with_heads(call, call.input(0), "num_heads");
  Value cos = call.input(1), sin = call.input(2);
  if (const std::optional<Value> positions = call.optional_input(3)) {
    cos = ops::gather(cos, *positions, 0);
    sin = ops::gather(sin, *positions, 0);
  }
  const Value y = spell::rotate(x, cos, sin, call.flag("interleaved"));
  const int64_t turned = call.integer("rotary_embedding_dim", 0);
  call.graph().require(is_equal(2 * cos.dim(2), turned == 0 ? x.dim(3) : turned),
                       "its caches do not hold one angle for each pair of rotated features");
  return {call.input(0).rank() == 3 ? spell::merge_heads(y) : y};
}

}  // namespace burnish::onnx::convert
