// From a nest to the loop IR. With a reduction, the loops fall into four runs:
//
//   for outer...                     spatial
//     scratch partial
//     for middle...                  reduction and spatial, ending in a spatial loop; often none
//       stack total[tile...]
//       total = identity, or what the last pass left in partial
//       for inner...                 reduction
//         for tile...                total = combine(total, source)
//       the stage's writes, or, if more passes follow, partial = total
#include <algorithm>

#include "ir/lanes.h"
#include "schedule/long_chain.h"
#include "schedule/nest.h"
#include "support/error.h"

namespace burnish {
namespace {

// Room for every iteration of `loops`.
Shape tile_shape(const std::vector<Var>& loops) {
  Shape shape;
  for (const Var& loop : loops) shape.emplace_back(most_iterations(loop));
  return shape;
}

}  // namespace

class Lowering {
 public:
  explicit Lowering(Nest nest) : nest_(std::move(nest)), loops_(nest_.loops_) {
    const auto is_spatial = [&](size_t i) { return !loops_[i].reduces; };
    tile_ = loops_.size();
    if (nest_.sources_.empty()) {
      middle_ = inner_ = tile_ = loops_.size() - (loops_.back().kind == LoopKind::vector ? 1 : 0);
      return;
    }
    while (is_spatial(tile_ - 1) || loops_[tile_ - 1].kind == LoopKind::vector) --tile_;
    for (inner_ = tile_; inner_ > 0 && !is_spatial(inner_ - 1);) --inner_;
    while (is_spatial(middle_)) ++middle_;
  }

  // The loops from number `i` inward.
  Stmt from(size_t i) {
    for (size_t c = 0; c < nest_.cases_.size(); ++c) {
      const Nest::Case& tail = nest_.cases_[c];
      if (!is_settled(tail.remaining, i)) continue;
      const Expr is_full = is_less(tail.full - 1, tail.remaining);
      const std::optional<bool> known = as_boolean(is_full);
      return make_if(is_full, known.value_or(true) ? in_case(c, tail.full, i) : Stmt(),
                     known.value_or(false) ? Stmt() : in_case(c, tail.last, i));
    }
    if (i == middle_ && middle_ < inner_ && partials_.empty()) {
      partials_ = make_buffers("partial", kept_loops());
      return allocate(partials_, Storage::scratch, from(i));
    }
    if (i == inner_)
      return nest_.sources_.empty() ? write_in_steps(nest_.writes_, Span::exact) : reduce();
    return wrap(i, from(i + 1));
  }

 private:
  using Loop = Nest::Loop;
  using Buffers = std::vector<Buffer>;

  enum class Span : uint8_t {
    exact,    // The points that exist.
    rolled,   // The same, in serial loops.
    clamped,  // Every row, with the lanes that exist in the row that it repeats.
    whole,    // Every row and every lane.
  };

  bool is_settled(const Index& index, size_t i) const {
    return std::ranges::none_of(std::span(loops_).subspan(i),
                                [&](const Loop& loop) { return depends_on(index, loop.var); }) &&
           std::ranges::none_of(
               nest_.cases_, [&](const Nest::Case& tail) { return depends_on(index, tail.size); });
  }

  Stmt in_case(size_t c, const Index& size, size_t i) const {
    Nest nest = nest_;
    nest.cases_.erase(nest.cases_.begin() + static_cast<ptrdiff_t>(c));
    nest.rewrite({{nest_.cases_[c].size, size}});
    Lowering lowering(std::move(nest));
    lowering.partials_ = partials_;
    return lowering.from(i);
  }

  Stmt wrap(size_t i, Stmt body) const {
    const Loop& loop = loops_[i];
    for (auto producer = nest_.producers_.rbegin(); producer != nest_.producers_.rend(); ++producer)
      if (producer->home_->loop == loop.var)
        body = make_allocate(producer->home_->buffer, Storage::scratch,
                             make_block({producer->lower(), body}));
    std::vector<Stmt> steps;
    for (const Prefetch& prefetch : loop.prefetches) steps.emplace_back(StmtNode{prefetch});
    steps.push_back(body);
    return make_for(loop.var, loop.extent, loop.kind, make_block(steps));
  }

  Stmt reduce() {
    const std::vector<Var> tile = tile_loops(), kept = kept_loops();
    const Buffers totals = make_buffers("total", tile);
    const Exprs total = read(totals, tile);
    Expr is_first = boolean(true), is_last = boolean(true);
    for (const Loop& loop : std::span(loops_).subspan(middle_, inner_ - middle_)) {
      if (!loop.reduces) continue;
      is_first = is_first && is_equal(loop.var, 0);
      is_last = is_last && is_equal(loop.var, loop.extent - 1);
    }

    Stmt start = over_whole_tile(store(assign(totals, tile, nest_.identity_)));
    Stmt finish = reduces_lanes() ? fold_lanes(totals) : epilogue(total);
    if (!partials_.empty()) {
      start = make_if(is_first, start,
                      over_whole_tile(store(assign(totals, tile, read(partials_, kept)))));
      finish = make_if(is_last, finish, over_whole_tile(store(assign(partials_, kept, total))));
    }
    Stmt update =
        over_tile(store(assign(totals, tile,
                               combine(nest_.reducer_, total, Rewriter(clamps())(nest_.sources_)))),
                  Span::clamped);
    for (size_t i = tile_; i-- > inner_;) update = wrap(i, update);
    return allocate(totals, Storage::stack, make_block({start, update, finish}));
  }

  // An unrolled tile whose size is known only at run time repeats its last row, and so needs no
  // test.
  Substitution clamps() const {
    Substitution values;
    for (const Loop& loop : std::span(loops_).subspan(tile_))
      if (loop.kind == LoopKind::unrolled && !loop.extent.is_constant())
        values.emplace(loop.var, min(loop.var, loop.extent - 1));
    return values;
  }

  Writes writes_given(const Exprs& total) const {
    Rewriter give([&](const Expr& x) -> std::optional<Expr> {
      for (size_t i = 0; i < total.size(); ++i)
        if (x.same_as(nest_.totals_[i])) return total[i];
      return std::nullopt;
    });
    return rewrite(nest_.writes_, give);
  }

  Stmt epilogue(const Exprs& total) const {
    if (!nest_.rolls_epilogue_) return over_tile(store(writes_given(total)));
    // Registers cannot be indexed, so the totals go through memory.
    const std::vector<Var> tile = tile_loops();
    const Buffers saved = make_buffers("saved", tile);
    return allocate(saved, Storage::stack,
                    make_block({over_whole_tile(store(assign(saved, tile, total))),
                                write_in_steps(writes_given(read(saved, tile)), Span::rolled)}));
  }

  // Gives the long chains a loop of their own over the tile, several vectors wide.
  Stmt write_in_steps(const Writes& writes, Span span) const {
    const Exprs chains =
        loops_.back().kind == LoopKind::vector ? find_long_chains(values_of(writes)) : Exprs();
    if (chains.empty()) return over_tile(store(writes), span);
    const Shape shape = tile_shape(tile_loops());
    const int64_t lanes = shape.back().constant(), each = product(shape).constant(),
                  vectors = std::ssize(chains) * each / lanes;
    if (vectors == 1) return over_tile(store(writes), span);

    const Index steps = ceil_div(vectors, most_vectors_in_step);
    const Var step = Var::axis("step", steps),
              lane = Var::axis("lane", ceil_div(vectors, steps) * lanes);
    const Shape size{steps * lane.extent()};
    const Buffer values("values", DType::f32, size, Layout::dense(size, Blocking{0, lanes}));
    const auto place_of = [&](const Expr& x) {
      const auto number =
          std::ranges::find_if(chains, [&](const Expr& chain) { return x.same_as(chain); }) -
          chains.begin();
      return number < std::ssize(chains)
                 ? std::optional(number * each + flatten(to_indices(tile_loops()), shape))
                 : std::nullopt;
    };
    Writes arguments;
    for (const Expr& chain : chains)
      arguments.push_back({values, {*place_of(chain)}, chain.as<Apply>()->arguments[0]});
    Rewriter look_up([&](const Expr& x) {
      const std::optional<Index> place = place_of(x);
      return place ? std::optional(load(values, {*place})) : std::nullopt;
    });
    const Indices in_step{step * lane.extent() + lane};
    const auto set_all = [&](const Expr& value) {
      return make_for(step, LoopKind::serial,
                      make_for(lane, LoopKind::vector, make_store({{values, in_step, value}})));
    };
    // The places that a short tile leaves over must still hold numbers.
    Index points = std::ssize(chains);
    for (const Loop& loop : std::span(loops_).subspan(tile_)) points = points * loop.extent;
    return make_allocate(
        values, Storage::stack,
        make_block({points == size[0] ? Stmt() : set_all(constant(DType::f32, 0.0)),
                    over_tile(store(arguments)),
                    set_all(call(chains[0].as<Apply>()->fn, {load(values, in_step)})),
                    write_in_steps(rewrite(writes, look_up), Span::exact)}));
  }

  // Folds the upper half of the lanes into the lower until one is left, and then makes the writes.
  Stmt fold_lanes(const Buffers& totals) const {
    Indices at = to_indices(tile_loops());
    const auto lanes = [&](const Index& lane) {
      at.back() = lane;
      Exprs values;
      for (const Buffer& buffer : totals) values.push_back(load(buffer, at));
      return values;
    };
    std::vector<Stmt> steps;
    for (int64_t half = most_iterations(loops_.back().var) / 2; half > 0; half /= 2) {
      const Var lane = Var::axis("lane", half);
      const Exprs upper = lanes(lane + half), folded = combine(nest_.reducer_, lanes(lane), upper);
      Writes writes;
      for (size_t i = 0; i < totals.size(); ++i) writes.push_back({totals[i], at, folded[i]});
      steps.push_back(make_for(lane, half, LoopKind::vector, make_store(writes)));
    }
    steps.push_back(make_store(writes_given(lanes(0))));
    Stmt body = make_block(steps);
    for (size_t i = loops_.size() - 1; i-- > tile_;) body = wrap(i, body);
    return body;
  }

  Stmt over_whole_tile(const Stmt& body) const { return over_tile(body, Span::whole); }

  Stmt over_tile(Stmt body, Span span = Span::exact) const {
    for (size_t i = loops_.size(); i-- > tile_;) {
      Loop loop = loops_[i];
      if (loop.kind == LoopKind::vector) {
        if (span == Span::clamped) loop.extent = substitute(loop.extent, clamps());
        if (span == Span::whole) loop.extent = most_iterations(loop.var);
      } else if (span == Span::rolled) {
        loop.kind = LoopKind::serial;
      } else if (span != Span::exact && loop.kind == LoopKind::unrolled) {
        loop.extent = loop.extent.bounds().high;
      }
      const Stmt some = make_for(loop.var, loop.extent, loop.kind, body);
      // Of a reduction's vectors, only the last needs a mask.
      const int64_t all = most_iterations(loop.var);
      body = loop.reduces && !loop.extent.is_constant()
                 ? make_if(is_less(all - 1, loop.extent), make_for(loop.var, all, loop.kind, body),
                           some)
                 : some;
    }
    return body;
  }

  // Idle lanes may be written if they fall on the spare places at the end of a blocked axis.
  Stmt store(const Writes& writes) const {
    const Loop& lanes = loops_.back();
    const auto is_spare = [&](const Write& write) {
      return is_within_block(write.buffer, write.indices, lanes.var);
    };
    return make_store(writes, lanes.kind == LoopKind::vector && !lanes.reduces &&
                                  std::ranges::all_of(writes, is_spare));
  }

  bool reduces_lanes() const {
    return loops_.back().kind == LoopKind::vector && loops_.back().reduces;
  }

  std::vector<Var> tile_loops() const {
    std::vector<Var> vars;
    for (const Loop& loop : std::span(loops_).subspan(tile_)) vars.push_back(loop.var);
    return vars;
  }

  // Those whose totals must outlive a pass of the inner reduction loops.
  std::vector<Var> kept_loops() const {
    std::vector<Var> vars;
    for (size_t i = middle_; i < loops_.size(); ++i)
      if (i >= tile_ || !loops_[i].reduces) vars.push_back(loops_[i].var);
    return vars;
  }

  // One buffer for each part of the reduction's tuple, with an axis for each of `loops`.
  Buffers make_buffers(const std::string& name, const std::vector<Var>& loops) const {
    const Shape shape = tile_shape(loops);
    std::optional<Blocking> vectors;
    if (loops_.back().kind == LoopKind::vector)
      vectors = {static_cast<int>(shape.size()) - 1, shape.back().constant()};
    Buffers buffers;
    for (const Expr& source : nest_.sources_)
      buffers.emplace_back(name, source.dtype(), shape, Layout::dense(shape, vectors));
    return buffers;
  }

  static Exprs read(const Buffers& buffers, const std::vector<Var>& at) {
    Exprs values;
    for (const Buffer& buffer : buffers) values.push_back(load(buffer, to_indices(at)));
    return values;
  }

  static Writes assign(const Buffers& buffers, const std::vector<Var>& at, const Exprs& values) {
    Writes writes;
    for (size_t i = 0; i < buffers.size(); ++i)
      writes.push_back({buffers[i], to_indices(at), values[i]});
    return writes;
  }

  static Stmt allocate(const Buffers& buffers, Storage storage, Stmt body) {
    for (const Buffer& buffer : buffers) body = make_allocate(buffer, storage, body);
    return body;
  }

  Nest nest_;
  const std::vector<Loop>& loops_;
  // Where each run of loops starts.
  size_t middle_ = 0;
  size_t inner_ = 0;
  size_t tile_ = 0;
  Buffers partials_;
};

Stmt Nest::lower() const { return Lowering(*this).from(0); }

}  // namespace burnish
