// An attention whose scores never exist in whole rows:
//
//   parallel head, block of `queries`
//     for block of `keys`
//       scores, their peak so far, and their powers below that peak
//       sums and totals: the old ones scaled down to the new peak, plus this block's
//     the kernel's own writes
//
// See Milakov and Gimelshein, "Online normalizer calculation for softmax".
#include <algorithm>
#include <cmath>
#include <set>

#include "ir/attention.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/pieces.h"
#include "schedule/windows.h"
#include "target/traffic.h"

namespace burnish::cpu {
namespace {

Expr real(double value) { return constant(DType::f32, value); }

class OnlineSoftmax {
 public:
  OnlineSoftmax(Attention form, int64_t queries, int64_t keys, int64_t lanes)
      : form_(std::move(form)),
        queries_(form_.query.extent(), queries),
        keys_(form_.key.extent(), keys),
        scores_(matrix("scores", queries, keys, lanes)),
        totals_(matrix("totals", queries, form_.feature.extent(), lanes)),
        peaks_("peaks", DType::f32, {queries}),
        shifts_("shifts", DType::f32, {queries}),
        decays_("decays", DType::f32, {queries}),
        sums_("sums", DType::f32, {queries}) {}

  // For one block of each.
  std::vector<Kernel> pieces() const {
    const Var query = Var::axis("query", queries_.size), key = Var::axis("key", keys_.size);
    const Var& feature = form_.feature;
    const auto over_keys = [&](Reducer reducer, const auto& source) {
      return reduce(reducer, {keys_.size}, [&](const Indices& at) { return source(at[0]); });
    };
    const auto at = [&](const Expr& x, const Index& place) {
      return substitute(x,
                        {{form_.query, queries_.start + query}, {form_.key, keys_.start + place}});
    };
    const auto score = [&](const Index& place) { return load(scores_, {query, place}); };
    const auto row = [&](const Buffer& buffer) { return load(buffer, {query}); };

    const Expr peak = call(Fn::max, {row(peaks_), over_keys(Reducer::max, score)});
    // While every key so far is hidden, the powers are 0 and not NaN.
    const Expr shift = select(call(Fn::equal, {peak, real(-INFINITY)}), real(0), peak);
    const Expr total = over_keys(
        Reducer::sum, [&](const Index& place) { return score(place) * at(form_.value, place); });
    const std::vector<Stage> stages{
        {{query, key}, {{scores_, {query, key}, at(form_.score, key)}}},
        {{query},
         {{peaks_, {query}, peak},
          {shifts_, {query}, shift},
          {decays_, {query}, row(peaks_) - shift}}},
        {{query}, {{decays_, {query}, call(Fn::exp, {row(decays_)})}}},
        {{query, key}, {{scores_, {query, key}, call(Fn::exp, {score(key) - row(shifts_)})}}},
        {{query}, {{sums_, {query}, row(sums_) * row(decays_) + over_keys(Reducer::sum, score)}}},
        {{query, feature},
         {{totals_, {query, feature}, load(totals_, {query, feature}) * row(decays_) + total}}}};
    std::vector<Kernel> kernels;
    for (const Stage& stage : stages) kernels.push_back({.stages = {stage}});
    return kernels;
  }

  Stmt apply(const Stage& last, const Knobs& knobs, const Target& target) const {
    std::vector<Stmt> steps;
    for (const Kernel& piece : pieces())
      steps.push_back(close_windows(apply_piece(piece, steps.size(), knobs, target)).body);
    const Stmt over_keys =
        make_for(keys_.counter, LoopKind::serial, substitute(make_block(steps), keys_.last_size));

    const auto fill = [&](const Buffer& buffer, double value) {
      const std::vector<Var> axes = make_axes(buffer.shape());
      return apply_plain_piece({axes, {{buffer, to_indices(axes), real(value)}}}, target);
    };
    Stmt body = substitute(make_block({fill(peaks_, -INFINITY), fill(sums_, 0), fill(totals_, 0),
                                       over_keys, apply_plain_piece(finish(last), target)}),
                           queries_.last_size);
    for (const Buffer& buffer : {scores_, totals_, peaks_, shifts_, decays_, sums_})
      body = make_allocate(buffer, Storage::scratch, body);
    std::vector<Var> shared = form_.heads;
    shared.push_back(queries_.counter);
    return share_out(shared, body);
  }

 private:
  static Buffer matrix(const char* name, int64_t rows, const Index& columns, int64_t lanes) {
    // Rows a power of two apart would compete for a few sets of the first cache.
    return {name, DType::f32, {rows, columns}, {{round_up(columns, lanes) + lanes, 1}}};
  }

  Stage finish(const Stage& last) const {
    const Var query = Var::axis("query", queries_.size);
    Rewriter rewriter(
        {{form_.query, queries_.start + query}}, [&](const Expr& x) -> std::optional<Expr> {
          if (x.as<Reduced>()) return load(totals_, {query, form_.feature});
          const auto* read = x.as<Load>();
          return read && read->buffer == form_.sums ? std::optional(load(sums_, {query}))
                                                    : std::nullopt;
        });
    return {{query, form_.feature}, rewrite(last.writes, rewriter)};
  }

  Attention form_;
  Blocks queries_;
  Blocks keys_;
  Buffer scores_;  // And then their powers.
  Buffer totals_;
  Buffer peaks_, shifts_, decays_, sums_;
};

// Near each of `sizes`, one that cuts the axis evenly into whole `unit`s.
std::set<int64_t> list_sizes(const Var& axis, std::initializer_list<int64_t> sizes, int64_t unit) {
  const int64_t extent = std::max<int64_t>(axis.extent().typical(), 1);
  std::set<int64_t> even;
  for (const int64_t size : sizes) {
    const int64_t count = divide_up(extent, size), each = divide_up(extent, count);
    even.insert(mod(axis.extent(), count * each) == 0 && axis.extent().is_constant() &&
                        (count == 1 || each % unit == 0)
                    ? each
                    : round_up(axis.extent().is_constant() ? each : size, unit).constant());
  }
  return even;
}

}  // namespace

std::vector<Choice> list_online_softmaxes(const Kernel& kernel, const Target& target) {
  const std::optional<Attention> form = find_attention(kernel);
  if (!form) return {};
  const int64_t lanes = target.lanes(DType::f32);
  const auto blocks = [](const Index& extent, int64_t size) {
    return divide_up(std::max<int64_t>(extent.typical(), 1), size);
  };
  std::vector<Choice> choices;
  for (const int64_t queries : list_sizes(form->query, {64, 128, 256}, 2)) {
    for (const int64_t keys : list_sizes(form->key, {128, 256}, 2 * lanes)) {
      const int64_t shared =
          blocks(product(extents_of(form->heads)), 1) * blocks(form->query.extent(), queries);
      const auto turns =
          static_cast<double>(divide_up(shared, target.threads) * blocks(form->key.extent(), keys));
      const double score_bytes = 4.0 * static_cast<double>(queries * keys);
      const double traffic = cycles_to_fetch(6 * score_bytes, 2 * score_bytes, target);
      for (Choice choice :
           list_pieces(OnlineSoftmax(*form, queries, keys, lanes).pieces(), true, target)) {
        choice.cycles = turns * (choice.cycles + traffic);
        choice.knobs.insert({{"queries", queries}, {"keys", keys}});
        choices.push_back(std::move(choice));
      }
    }
  }
  return choices;
}

ScheduledLoops apply_online_softmax(const Kernel& kernel, const Knobs& knobs,
                                    const Target& target) {
  const OnlineSoftmax loops(find_attention(kernel).value(), knobs.at("queries"), knobs.at("keys"),
                            target.lanes(DType::f32));
  return {loops.apply(kernel.stages.back(), knobs, target)};
}

}  // namespace burnish::cpu
