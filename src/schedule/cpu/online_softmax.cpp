// An attention whose scores never exist in whole rows:
//
//   parallel head, block of `queries`
//     for block of `keys`
//       scores, their peak so far, and their powers below that peak
//       sums and totals: the old ones scaled down to the new peak, plus this block's
//     the kernel's own writes
//
// If `turned`, the vectors run along the queries. Those are then transposed once for each block and
// the keys never, and no lanes are folded; but a mask that has a row for each query lies badly.
//
// See Milakov and Gimelshein, "Online normalizer calculation for softmax".
#include <algorithm>
#include <cmath>
#include <set>

#include "ir/attention.h"
#include "schedule/cpu/access.h"
#include "schedule/cpu/families.h"
#include "schedule/cpu/pieces.h"
#include "schedule/cpu/tiling.h"
#include "schedule/windows.h"
#include "target/traffic.h"

namespace burnish::cpu {
namespace {

struct Queries {
  Load read;
  Var depth;
};

// The factor of the scores' product that the keys do not move.
std::optional<Queries> find_queries(const Attention& form) {
  const std::shared_ptr<const Reduction> product = reduction_of({{form.sums, {}, form.score}});
  if (!product || product->axes.size() != 1 || !product->axes[0].extent().is_constant())
    return std::nullopt;
  for (const Load& read : loads_in(product->sources))
    if (read.buffer.dtype() == DType::f32 && moves(read, form.query) && !moves(read, form.key))
      return Queries{read, product->axes[0]};
  return std::nullopt;
}

class OnlineSoftmax {
 public:
  OnlineSoftmax(Attention form, int64_t queries, int64_t keys, bool is_turned, int64_t lanes)
      : form_(std::move(form)),
        queries_(form_.query.extent(), queries),
        keys_(form_.key.extent(), keys),
        scores_(matrix("scores", queries, keys, lanes, is_turned)),
        totals_(matrix("totals", queries, form_.feature.extent(), lanes)),
        peaks_("peaks", DType::f32, {queries}),
        shifts_("shifts", DType::f32, {queries}),
        decays_("decays", DType::f32, {queries}),
        sums_("sums", DType::f32, {queries}) {
    if (is_turned) turn_queries(queries, lanes);
  }

  // For one block of each.
  std::vector<Kernel> pieces() const {
    const Var query = Var::axis("query", queries_.size), key = Var::axis("key", keys_.size);
    const Var& feature = form_.feature;
    const auto over_keys = [&](Reducer reducer, const auto& source) {
      return reduce(reducer, {keys_.size}, [&](const Indices& at) { return source(at[0]); });
    };
    const auto at = [&](const Expr& x, const Index& place) {
      Expr moved =
          substitute(x, {{form_.query, queries_.start + query}, {form_.key, keys_.start + place}});
      if (!turned_) return moved;
      return Rewriter([&](const Expr& part) -> std::optional<Expr> {
        const auto* read = part.as<Load>();
        const Buffer& copy = turned_->writes[0].buffer;
        return read && read->buffer == copy ? std::optional(load(copy, {query, read->indices[1]}))
                                            : std::nullopt;
      })(moved);
    };
    const auto score = [&](const Index& place) { return load(scores_, {query, place}); };
    const auto row = [&](const Buffer& buffer) { return load(buffer, {query}); };

    const Expr peak = call(Fn::max, {row(peaks_), over_keys(Reducer::max, score)});
    // While every key so far is hidden, the powers are 0 and not NaN.
    const Expr shift = select(call(Fn::equal, {peak, float32(-INFINITY)}), float32(0), peak);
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
      return apply_plain_piece({axes, {{buffer, to_indices(axes), float32(value)}}}, target);
    };
    Stmt body = substitute(make_block({fill(peaks_, -INFINITY), fill(sums_, 0), fill(totals_, 0),
                                       turned_ ? apply_plain_piece(*turned_, target) : Stmt(),
                                       over_keys, apply_plain_piece(finish(last), target)}),
                           queries_.last_size);
    for (const Buffer& buffer : {scores_, totals_, peaks_, shifts_, decays_, sums_})
      body = make_allocate(buffer, Storage::scratch, body);
    if (turned_) body = make_allocate(turned_->writes[0].buffer, Storage::scratch, body);
    std::vector<Var> shared = form_.heads;
    shared.push_back(queries_.counter);
    return share_out(shared, body);
  }

 private:
  static Buffer matrix(const char* name, int64_t rows, const Index& columns, int64_t lanes,
                       bool is_turned = false) {
    // Rows a power of two apart would compete for a few sets of the first cache.
    const Index stride = round_up(is_turned ? Index(rows) : columns, lanes) + lanes;
    return {
        name, DType::f32, {rows, columns}, {is_turned ? Indices{1, stride} : Indices{stride, 1}}};
  }

  // Has the scores read a block's queries from a copy.
  void turn_queries(int64_t queries, int64_t lanes) {
    const auto [given, depth] = find_queries(form_).value();
    const Var query = Var::axis("query", queries_.size), term = Var::axis("term", depth.extent());
    const Buffer copy = matrix("queries", queries, depth.extent(), lanes, true);
    const Indices place =
        substitute(given.indices, {{form_.query, queries_.start + query}, {depth, term}});
    turned_ = {{term, query}, {{copy, {query, term}, load(given.buffer, place)}}};
    form_.score = Rewriter([&](const Expr& x) -> std::optional<Expr> {
      const auto* read = x.as<Load>();
      return read && read->buffer == given.buffer && read->indices == given.indices
                 ? std::optional(load(copy, {0, depth}))
                 : std::nullopt;
    })(form_.score);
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
  std::optional<Stage> turned_;  // Copies the queries.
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
  for (const bool is_turned : {false, true}) {
    const std::optional<Queries> copied = is_turned ? find_queries(*form) : std::nullopt;
    if (is_turned && !copied) continue;
    for (const int64_t queries : is_turned ? list_sizes(form->query, {64, 128}, lanes)
                                           : list_sizes(form->query, {64, 128, 256}, 2)) {
      for (const int64_t keys : list_sizes(form->key, {128, 256}, is_turned ? 2 : 2 * lanes)) {
        const int64_t shared =
            blocks(product(extents_of(form->heads)), 1) * blocks(form->query.extent(), queries);
        const auto turns = static_cast<double>(divide_up(shared, target.threads)),
                   passes = static_cast<double>(blocks(form->key.extent(), keys));
        const double score_bytes = 4.0 * static_cast<double>(queries * keys);
        const double traffic = cycles_to_fetch(6 * score_bytes, 2 * score_bytes, target);
        const double copying =
            copied ? 3.0 * static_cast<double>(queries * copied->depth.extent().constant()) : 0;
        for (Choice choice : list_pieces(
                 OnlineSoftmax(*form, queries, keys, is_turned, lanes).pieces(), true, target)) {
          choice.cycles = turns * (copying + passes * (choice.cycles + traffic));
          choice.knobs.insert({{"queries", queries}, {"keys", keys}, {"turned", is_turned}});
          choices.push_back(std::move(choice));
        }
      }
    }
  }
  return choices;
}

ScheduledLoops apply_online_softmax(const Kernel& kernel, const Knobs& knobs,
                                    const Target& target) {
  const OnlineSoftmax loops(find_attention(kernel).value(), knobs.at("queries"), knobs.at("keys"),
                            knobs.at("turned") != 0, target.lanes(DType::f32));
  return {loops.apply(kernel.stages.back(), knobs, target)};
}

}  // namespace burnish::cpu
