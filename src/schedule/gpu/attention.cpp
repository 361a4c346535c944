// An attention whose scores never leave the chip:
//
//   block for each head and `queries` of its queries
//     for each `keys` of the keys
//       the scores, their peak so far, and their powers below that peak, which go to shared memory
//       sums and totals: the old ones scaled down to the new peak, plus these
//     the kernel's own writes
//
// A thread has `thread_rows` queries, each with `sharers` neighbours. They share out its keys in
// the first product, and its features in the second.
#include "ir/attention.h"

#include <cmath>

#include "ir/instructions.h"
#include "ir/lanes.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/thread_tile.h"
#include "schedule/gpu/totals.h"
#include "target/traffic.h"

namespace burnish::gpu {
namespace {

struct Heads {
  Attention form;
  Matrix queries;
  Matrix keys;
  Matrix values;

  int64_t depth() const { return round_up(queries.depth.extent(), 4).constant(); }
  int64_t features(int64_t sharers) const {
    return round_up(form.feature.extent(), sharers).constant();
  }
};

std::optional<Heads> find_heads(const Kernel& kernel) {
  const std::optional<Attention> form = find_attention(kernel);
  const auto scores = form ? reduction_of({{form->sums, {}, form->score}}) : nullptr;
  if (!scores || scores->reducer != Reducer::sum || scores->axes.size() != 1 ||
      !scores->axes[0].extent().is_constant() || scores->sources[0].dtype() != DType::f32)
    return std::nullopt;
  const auto* term = scores->sources[0].as<Apply>();
  if (!term || term->fn != Fn::mul || depends_on(term->arguments[0], form->key) ||
      depends_on(term->arguments[1], form->query) || depends_on(form->value, form->query))
    return std::nullopt;
  return Heads{*form,
               {form->query, scores->axes[0], term->arguments[0]},
               {form->key, scores->axes[0], term->arguments[1]},
               {form->feature, form->key, form->value}};
}

class AttentionLoops {
 public:
  AttentionLoops(const Heads& heads, const Knobs& knobs, const Gpu& gpu)
      : form_(heads.form),
        is_async_(gpu.has_tensor_cores()),
        own_rows_(knobs.at("thread_rows")),
        sharers_(knobs.at("sharers")),
        grid_{product(extents_of(form_.heads)),
              ceil_div(form_.query.extent(), knobs.at("queries"))},
        block_(Var::axis("block", product(grid_))),
        thread_(Var::axis("thread", knobs.at("queries") / own_rows_ * sharers_)),
        pass_(Var::axis("pass", ceil_div(form_.key.extent(), knobs.at("keys")))),
        head_(point_of(form_.heads, unflatten(block_, grid_)[0])),
        first_query_(unflatten(block_, grid_)[1] * knobs.at("queries")),
        first_key_(pass_ * knobs.at("keys")),
        queries_(staged("queries", heads.queries, knobs.at("queries"), heads.depth())),
        keys_(staged("keys", heads.keys, knobs.at("keys"), heads.depth())),
        values_(staged("values", heads.values, heads.features(sharers_), knobs.at("keys"))),
        powers_("powers", DType::f32, knobs.at("queries"), knobs.at("keys"), true),
        scores_(down(queries_.tile()), across(keys_.tile()), gpu),
        mix_(down(powers_), across(values_.tile()), gpu),
        peaks_("peaks", DType::f32, {own_rows_}),
        sums_("sums", DType::f32, {own_rows_}) {}

  Stmt apply(const Stage& last) const {
    const Stmt arrive =
        is_async_ ? make_block({make_intrinsic(Instruction::commit_copies, {}),
                                make_intrinsic(Instruction::await_copies, {}, {index_value(0)})})
                  : Stmt();
    const Stmt pass = make_block(
        {keys_.copy({first_key_, 0}, 0, is_async_), values_.copy({0, first_key_}, 0, is_async_),
         arrive, barrier(),
         make_allocate(
             scores_.totals(), Storage::stack,
             make_block({fill(scores_.totals(), 0), scores_.multiply(0),
                         unrolled(own_rows_, [&](const Index& i) { return soften(i); })})),
         barrier(), mix_.multiply(0), barrier()});
    const Stmt body = make_block(
        {queries_.copy({first_query_, 0}, 0, /*may_be_async=*/false), fill(peaks_, -INFINITY),
         fill(sums_, 0), fill(mix_.totals(), 0), make_for(pass_, LoopKind::serial, pass),
         unrolled(own_rows_, [&](const Index& i) { return fold(Reducer::sum, {sums_, {i}}); }),
         unrolled(own_rows_, [&](const Index& i) { return finish(last, i); })});
    return launch(block_, thread_,
                  with_buffers({queries_.tile().buffer(), keys_.tile().buffer(),
                                values_.tile().buffer(), powers_.buffer()},
                               Storage::shared,
                               with_buffers({mix_.totals(), peaks_, sums_}, Storage::stack, body)));
  }

 private:
  Staging staged(const char* name, Matrix matrix, int64_t outer, int64_t depth) const {
    matrix.element = substitute(matrix.element, head_);
    const Grain grain = find_grain(matrix);
    return {matrix, grain, Tile(name, DType::f32, outer, depth, grain.is_along_depth), thread_};
  }

  Side down(const Tile& tile) const { return {tile, floor_div(thread_, sharers_), own_rows_}; }
  Side across(const Tile& tile) const {
    return {tile, mod(thread_, sharers_), tile.outer() / sharers_};
  }
  Index query(const Index& i) const { return first_query_ + down(queries_.tile()).place(i); }

  Stmt fold(Reducer reducer, const Load& total) const {
    return fold_partners(reducer, {total}, thread_, {1, sharers_});
  }

  // From the products of one of the thread's queries to its powers.
  Stmt soften(const Index& i) const {
    const Side keys = across(keys_.tile());
    const Buffer peak("peak", DType::f32, {}), decay("decay", DType::f32, {});
    const auto score = [&](const Index& j) { return load(scores_.totals(), {i, j}); };
    // While every key so far is hidden, the powers are 0 and not NaN.
    const auto power = [&](const Expr& x) {
      return call(Fn::exp, {x - select(call(Fn::equal, {load(peak, {}), float32(-INFINITY)}),
                                       float32(0), load(peak, {}))});
    };
    const Stmt edit = unrolled(keys.count, [&](const Index& j) {
      const Index key = first_key_ + keys.place(j);
      Substitution at = head_;
      at.insert({{form_.query, min(query(i), form_.query.extent() - 1)}, {form_.key, key}});
      const Expr edited = guard(is_less(key, form_.key.extent()),
                                writes_with({{peak, {}, form_.score}}, at, {score(j)}).at(0).value,
                                float32(-INFINITY));
      return make_store({{scores_.totals(), {i, j}, edited},
                         {peak, {}, call(Fn::max, {load(peak, {}), edited})}});
    });
    const Stmt put = unrolled(keys.count, [&](const Index& j) {
      const auto [buffer, indices] = powers_.at(0, down(powers_).place(i), keys.place(j));
      const Expr value = power(score(j));
      return make_store({{buffer, indices, value}, {sums_, {i}, load(sums_, {i}) + value}});
    });
    const auto scale = [&](const Load& place) {
      return assign(place, load(place.buffer, place.indices) * load(decay, {}));
    };
    return with_buffers(
        {peak, decay}, Storage::stack,
        make_block({assign({peak, {}}, load(peaks_, {i})), edit, fold(Reducer::max, {peak, {}}),
                    assign({decay, {}}, power(load(peaks_, {i}))),
                    assign({peaks_, {i}}, load(peak, {})), scale({sums_, {i}}),
                    unrolled(across(values_.tile()).count,
                             [&](const Index& j) { return scale({mix_.totals(), {i, j}}); }),
                    put}));
  }

  Stmt finish(const Stage& last, const Index& i) const {
    Rewriter own_sum([&](const Expr& x) -> std::optional<Expr> {
      const auto* read = x.as<Load>();
      return read && read->buffer == form_.sums ? std::optional(load(sums_, {i})) : std::nullopt;
    });
    const Side features = across(values_.tile());
    const int64_t lanes = mod(form_.feature.extent(), features.lanes()) == 0 ? features.lanes() : 1;
    return unrolled(features.count / lanes, [&](const Index& run) {
      const Index first = features.place(run * lanes);
      return make_if(
          is_less(query(i), form_.query.extent()) && is_less(first, form_.feature.extent()),
          in_lanes(lanes, [&](const Index& lane) {
            Substitution at = head_;
            at.insert({{form_.query, query(i)}, {form_.feature, first + lane}});
            return make_store(rewrite(
                writes_with(last.writes, at, {load(mix_.totals(), {i, run * lanes + lane})}),
                own_sum));
          }));
    });
  }

  const Attention& form_;
  bool is_async_;
  int64_t own_rows_;
  int64_t sharers_;
  Shape grid_;
  Var block_, thread_, pass_;
  Substitution head_;
  Index first_query_, first_key_;
  Staging queries_, keys_, values_;
  Tile powers_;
  ThreadTile scores_, mix_;
  Buffer peaks_, sums_;
};

Work work_of(const Heads& heads, const Knobs& knobs, const Gpu& gpu) {
  const int64_t queries = knobs.at("queries"), keys = knobs.at("keys"),
                rows = knobs.at("thread_rows"), sharers = knobs.at("sharers"),
                threads = queries / rows * sharers, depth = heads.depth(),
                features = heads.features(sharers), own_keys = keys / sharers,
                own_features = features / sharers,
                loads = divide_up(keys * (depth + features) / 4, threads);
  const auto blocks = static_cast<double>(count_points(heads.form.heads) *
                                          divide_up(typical(heads.form.query.extent()), queries)),
             passes = static_cast<double>(divide_up(typical(heads.form.key.extent()), keys));
  const double pass =
      static_cast<double>(depth) * ThreadTile::count_instructions(rows, own_keys, gpu) +
      static_cast<double>(keys) * ThreadTile::count_instructions(rows, own_features, gpu) +
      static_cast<double>(rows * (30 * own_keys + own_features + 60) + 12 * loads);
  return {.blocks = blocks,
          .threads = threads,
          .shared_bytes = 4 * ((queries + keys) * depth + keys * (features + queries)) +
                          threads * shuffle_bytes(gpu),
          .registers = 64 + rows * (own_keys + own_features) +
                       4 * (rows + std::max(own_keys, own_features)) + 4 * loads,
          .instructions = passes * pass,
          .waits = 2 + passes,
          .cache_bytes = blocks * passes * 4.0 * static_cast<double>(keys * (depth + features))};
}

}  // namespace

std::vector<Choice> list_attentions(const Kernel& kernel, const Target& target) {
  const std::optional<Heads> heads = find_heads(kernel);
  if (!heads) return {};
  std::vector<Choice> choices;
  for (const int64_t queries : {8, 16, 32, 64})
    for (const int64_t keys : {16, 32, 64, 128})
      for (const int64_t rows : {1, 2, 4})
        for (const int64_t sharers : {8, 16, 32}) {
          const Knobs knobs{
              {"queries", queries}, {"keys", keys}, {"thread_rows", rows}, {"sharers", sharers}};
          if (keys < sharers || keys > 8 * sharers) continue;
          const Work work = work_of(*heads, knobs, *target.gpu);
          if (work.threads >= 2 * warp_threads && work.threads <= 256 &&
              is_within_limits(work, *target.gpu))
            choices.push_back({knobs, estimate(work, *target.gpu)});
        }
  return choices;
}

ScheduledLoops apply_attention(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const Heads heads = find_heads(kernel).value();
  return {AttentionLoops(heads, knobs, *target.gpu).apply(kernel.stages.back())};
}

}  // namespace burnish::gpu
