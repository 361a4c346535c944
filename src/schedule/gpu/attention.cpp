// An attention whose scores never leave the chip:
//
//   block for each head and `queries` of its queries
//     for each `keys` of the keys
//       start to bring their values
//       the scores, their peak so far, and their powers below that peak, which go to shared memory
//       start to bring the next keys
//       sums and totals: the old ones scaled down to the new peak, plus these
//     the kernel's own writes
//
// A thread has `thread_rows` queries, each of which `sharers` threads have. They share out its keys
// in the first product, and its features in the second.
//
// Tensor cores take a power as the sum of two halves. Rounded to one, it would depend on the peak
// so far, and every schedule would have a different result.
#include "ir/attention.h"

#include <cmath>
#include <memory>

#include "ir/instructions.h"
#include "ir/lanes.h"
#include "schedule/gpu/cost.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/thread_tile.h"
#include "schedule/gpu/totals.h"
#include "schedule/gpu/warp_tile.h"
#include "target/traffic.h"

namespace burnish::gpu {
namespace {

// The threads of a warp that have one row of an mma.
constexpr int64_t quad = 4;

struct Heads {
  Attention form;
  Matrix queries;
  Matrix keys;
  Matrix values;

  DType type() const { return queries.element.dtype(); }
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

// With its matrices as they are before they are widened.
std::optional<Heads> find_heads_of_halves(const Kernel& kernel) {
  std::optional<Heads> heads = find_heads(kernel);
  if (!heads) return std::nullopt;
  for (Matrix* matrix : {&heads->queries, &heads->keys, &heads->values}) {
    const std::optional<Expr> half = as_widened_half(matrix->element);
    if (!half) return std::nullopt;
    matrix->element = *half;
    if (half->dtype() != heads->type()) return std::nullopt;
  }
  return heads;
}

// What the knobs make of a block.
struct Team {
  Team(const Heads& heads, const Knobs& knobs)
      : has_halves(is_half(heads.type())),
        queries(knobs.at("queries")),
        keys(knobs.at("keys")),
        rows(knobs.at("thread_rows")),
        sharers(knobs.at("sharers")),
        threads(queries / rows * sharers),
        depth(round_up(heads.queries.depth.extent(), has_halves ? fragment_side : 4).constant()),
        features(round_up(heads.form.feature.extent(), least_columns()).constant()),
        parts(has_halves ? 2 : 1) {}

  int64_t least_columns() const { return has_halves ? sharers / quad * fragment_side : sharers; }

  std::vector<Partners> partners() const {
    if (!has_halves) return {{1, sharers}};
    return {{1, quad}, {warp_threads, sharers / quad * warp_threads}};
  }

  // `left` is the sum of `left_parts` slots.
  std::unique_ptr<Multiplier> multiplier(const Tile& left, int64_t left_parts, const Tile& right,
                                         const Var& thread, const Gpu& gpu) const {
    const int64_t columns = right.outer() / sharers;
    if (has_halves)
      return std::make_unique<WarpTile>(left, right, rows * warp_threads / quad, columns * quad,
                                        thread, left_parts);
    return std::make_unique<ThreadTile>(Side{left, floor_div(thread, sharers), rows},
                                        Side{right, mod(thread, sharers), columns}, gpu);
  }

  // Of such a product, for each element of its depth.
  double count_instructions(int64_t left_parts, int64_t all_columns, const Gpu& gpu) const {
    const int64_t columns = all_columns / sharers;
    return has_halves ? WarpTile::count_instructions(left_parts * rows * warp_threads / quad,
                                                     columns * quad, gpu)
                      : ThreadTile::count_instructions(rows, columns, gpu);
  }

  bool has_halves;
  int64_t queries, keys, rows, sharers, threads;
  int64_t depth, features;  // With the padding of their tiles.
  int64_t parts;            // Of a power.
};

class AttentionLoops {
 public:
  AttentionLoops(const Heads& heads, const Knobs& knobs, const Gpu& gpu)
      : form_(heads.form),
        team_(heads, knobs),
        is_async_(gpu.has_tensor_cores()),
        grid_{product(extents_of(form_.heads)), ceil_div(form_.query.extent(), team_.queries)},
        block_(Var::axis("block", product(grid_))),
        thread_(Var::axis("thread", team_.threads)),
        pass_(Var::axis("pass", ceil_div(form_.key.extent(), team_.keys))),
        head_(point_of(form_.heads, unflatten(block_, grid_)[0])),
        first_query_(unflatten(block_, grid_)[1] * team_.queries),
        first_key_(pass_ * team_.keys),
        queries_(staged("queries", heads.queries, team_.queries, team_.depth)),
        keys_(staged("keys", heads.keys, team_.keys, team_.depth)),
        values_(staged("values", heads.values, team_.features, team_.keys)),
        powers_("powers", heads.type(), team_.queries, team_.keys, true, team_.parts),
        scores_(team_.multiplier(queries_.tile(), 1, keys_.tile(), thread_, gpu)),
        mix_(team_.multiplier(powers_, team_.parts, values_.tile(), thread_, gpu)),
        peaks_("peaks", DType::f32, {team_.rows}),
        sums_("sums", DType::f32, {team_.rows}) {}

  // Each barrier shows the threads one tile, and frees the one that is brought next.
  Stmt apply(const Stage& last) const {
    const auto bring_keys = [&](const Index& pass) {
      return make_if(is_less(pass, pass_.extent()),
                     keys_.copy({pass * team_.keys, 0}, 0, is_async_));
    };
    const Stmt score = make_allocate(
        scores_->totals(), Storage::stack,
        make_block({fill(scores_->totals(), 0), scores_->multiply(0),
                    unrolled(team_.rows, [&](const Index& i) { return soften(i); })}));
    const Stmt pass = make_block({arrive(), values_.copy({0, first_key_}, 0, is_async_), score,
                                  arrive(), bring_keys(pass_ + 1), mix_->multiply(0)});
    const Stmt body = make_block(
        {make_if(is_less(0, pass_.extent()), queries_.copy({first_query_, 0}, 0, is_async_)),
         bring_keys(0), fill(peaks_, -INFINITY), fill(sums_, 0), fill(mix_->totals(), 0),
         make_for(pass_, LoopKind::serial, pass),
         unrolled(team_.rows, [&](const Index& i) { return fold(Reducer::sum, {sums_, {i}}); }),
         unrolled(team_.rows, [&](const Index& i) { return finish(last, i); })});
    return launch(
        block_, thread_,
        with_buffers({queries_.tile().buffer(), keys_.tile().buffer(), values_.tile().buffer(),
                      powers_.buffer()},
                     Storage::shared,
                     with_buffers({mix_->totals(), peaks_, sums_}, Storage::stack, body)));
  }

 private:
  Staging staged(const char* name, Matrix matrix, int64_t outer, int64_t depth) const {
    matrix.element = substitute(matrix.element, head_);
    const Grain grain = find_grain(matrix);
    return {matrix, grain, Tile(name, matrix.element.dtype(), outer, depth, grain.is_along_depth),
            thread_};
  }

  Index query(const Index& i) const { return first_query_ + scores_->row(i); }

  Stmt arrive() const {
    if (!is_async_) return barrier();
    return make_block({make_intrinsic(Instruction::commit_copies, {}),
                       make_intrinsic(Instruction::await_copies, {}, {index_value(0)}), barrier()});
  }

  Stmt fold(Reducer reducer, const Load& total) const {
    std::vector<Stmt> steps;
    for (const Partners& partners : team_.partners())
      steps.push_back(fold_partners(reducer, {total}, thread_, partners));
    return make_block(steps);
  }

  // From the products of one of the thread's queries to its powers.
  Stmt soften(const Index& i) const {
    const Load peak{{"peak", DType::f32, {}}, {}}, decay{{"decay", DType::f32, {}}, {}},
        old_peak{peaks_, {i}}, sum{sums_, {i}};
    // While every key so far is hidden, the powers are 0 and not NaN.
    const auto power = [&](const Load& x) {
      const Expr is_hidden = call(Fn::equal, {load(peak), float32(-INFINITY)});
      return call(Fn::exp, {load(x) - select(is_hidden, float32(0), load(peak))});
    };
    const Stmt edit = unrolled(scores_->counts().columns, [&](const Index& j) {
      const Index key = first_key_ + scores_->column(j);
      const Load score = scores_->total(i, j);
      Substitution at = head_;
      at.insert({{form_.query, min(query(i), form_.query.extent() - 1)}, {form_.key, key}});
      const Expr edited =
          guard(is_less(key, form_.key.extent()),
                writes_with({{peak.buffer, {}, form_.score}}, at, {load(score)}).at(0).value,
                float32(-INFINITY));
      return make_block(
          {assign(score, edited), assign(peak, call(Fn::max, {load(peak), load(score)}))});
    });
    const Stmt raise = unrolled(scores_->counts().columns, [&](const Index& j) {
      const Load score = scores_->total(i, j);
      return make_block({assign(score, power(score)), assign(sum, load(sum) + load(score))});
    });
    const auto scale = [&](const Load& place) { return assign(place, load(place) * load(decay)); };
    return with_buffers(
        {peak.buffer, decay.buffer}, Storage::stack,
        make_block({assign(peak, load(old_peak)), edit, fold(Reducer::max, peak),
                    assign(decay, power(old_peak)), assign(old_peak, load(peak)), scale(sum),
                    unrolled(mix_->counts().columns,
                             [&](const Index& j) { return scale(mix_->total(i, j)); }),
                    raise, share_powers(i)}));
  }

  Stmt share_powers(const Index& i) const {
    return scores_->for_each_run(team_.keys, [&](const Index& j, int64_t lanes) {
      return in_lanes(lanes, [&](const Index& lane) {
        Writes writes;
        Expr rest = load(scores_->total(i, j + lane));
        for (int64_t part = 0; part < team_.parts; ++part) {
          const auto [buffer, indices] =
              powers_.at(part, scores_->row(i), scores_->column(j) + lane);
          writes.push_back({buffer, indices, cast(buffer.dtype(), rest)});
          rest = rest - cast(DType::f32, writes.back().value);
        }
        return make_store(writes);
      });
    });
  }

  Stmt finish(const Stage& last, const Index& i) const {
    Rewriter own_sum([&](const Expr& x) -> std::optional<Expr> {
      const auto* sum = x.as<Load>();
      return sum && sum->buffer == form_.sums ? std::optional(load(sums_, {i})) : std::nullopt;
    });
    return mix_->for_each_run(form_.feature.extent(), [&](const Index& j, int64_t lanes) {
      const Index first = mix_->column(j);
      return make_if(
          is_less(query(i), form_.query.extent()) && is_less(first, form_.feature.extent()),
          in_lanes(lanes, [&](const Index& lane) {
            Substitution at = head_;
            at.insert({{form_.query, query(i)}, {form_.feature, first + lane}});
            return make_store(
                rewrite(writes_with(last.writes, at, {load(mix_->total(i, j + lane))}), own_sum));
          }));
    });
  }

  const Attention& form_;
  Team team_;
  bool is_async_;
  Shape grid_;
  Var block_, thread_, pass_;
  Substitution head_;
  Index first_query_, first_key_;
  Staging queries_, keys_, values_;
  Tile powers_;
  std::unique_ptr<Multiplier> scores_, mix_;
  Buffer peaks_, sums_;
};

// The vectors that a thread brings of this many elements.
int64_t count_loads(int64_t elements, const Heads& heads, const Team& team) {
  return divide_up(elements * size_bytes(heads.type()), gpu_vector_bytes * team.threads);
}

Work work_of(const Heads& heads, const Team& team, const Gpu& gpu) {
  const int64_t size = size_bytes(heads.type()), own_keys = team.keys / team.sharers,
                own_features = team.features / team.sharers,
                brought = team.keys * (team.depth + team.features),
                loads = count_loads(brought, heads, team);
  const double blocks = real(count_points(heads.form.heads) *
                             divide_up(typical(heads.form.query.extent()), team.queries)),
               passes = real(divide_up(typical(heads.form.key.extent()), team.keys));
  const double pass = real(team.depth) * team.count_instructions(1, team.keys, gpu) +
                      real(team.keys) * team.count_instructions(team.parts, team.features, gpu) +
                      real(team.rows * (30 * own_keys + own_features + 60) + 12 * loads);
  // Warps fold their peaks through shared memory.
  const int64_t own_bytes = team.has_halves ? 4 + mma_bytes(gpu) : shuffle_bytes(gpu);
  return {.blocks = blocks,
          .threads = team.threads,
          .shared_bytes = size * (brought + team.queries * (team.depth + team.parts * team.keys)) +
                          team.threads * own_bytes,
          .registers = 64 + team.rows * (own_keys + own_features) +
                       size * (team.rows + std::max(own_keys, own_features)) + 4 * loads,
          .instructions = passes * pass,
          .waits = 2 + passes,
          .cache_bytes = blocks * passes * real(size * brought)};
}

// Of `thread_rows` and `sharers` among those given.
std::vector<Choice> list_teams(const Heads& heads, std::initializer_list<int64_t> all_rows,
                               std::initializer_list<int64_t> all_sharers, const Gpu& gpu) {
  std::vector<Choice> choices;
  for (const int64_t queries : {8, 16, 32, 64, 128})
    for (const int64_t keys : {16, 32, 64, 128})
      for (const int64_t rows : all_rows)
        for (const int64_t sharers : all_sharers) {
          const Knobs knobs{
              {"queries", queries}, {"keys", keys}, {"thread_rows", rows}, {"sharers", sharers}};
          const Team team(heads, knobs);
          const bool has_whole_warps = !team.has_halves || queries >= rows * warp_threads / quad;
          if (!has_whole_warps || team.threads < 2 * warp_threads || team.threads > 256 ||
              keys < team.least_columns() || keys > 8 * team.least_columns() ||
              count_loads((queries + keys) * team.depth, heads, team) >= most_copies_under_way)
            continue;
          if (const Work work = work_of(heads, team, gpu); is_within_limits(work, gpu))
            choices.push_back({knobs, estimate(work, gpu)});
        }
  return choices;
}

}  // namespace

std::vector<Choice> list_attentions(const Kernel& kernel, const Target& target) {
  const std::optional<Heads> heads = find_heads(kernel);
  return heads ? list_teams(*heads, {1, 2, 4}, {8, 16, 32}, *target.gpu) : std::vector<Choice>();
}

ScheduledLoops apply_attention(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  const Heads heads = find_heads(kernel).value();
  return {AttentionLoops(heads, knobs, *target.gpu).apply(kernel.stages.back())};
}

std::vector<Choice> list_tensor_attentions(const Kernel& kernel, const Target& target) {
  const std::optional<Heads> heads =
      target.gpu->has_tensor_cores() ? find_heads_of_halves(kernel) : std::nullopt;
  return heads ? list_teams(*heads, {2, 4}, {4, 8, 16}, *target.gpu) : std::vector<Choice>();
}

ScheduledLoops apply_tensor_attention(const Kernel& kernel, const Knobs& knobs,
                                      const Target& target) {
  const Heads heads = find_heads_of_halves(kernel).value();
  return {AttentionLoops(heads, knobs, *target.gpu).apply(kernel.stages.back())};
}

}  // namespace burnish::gpu
