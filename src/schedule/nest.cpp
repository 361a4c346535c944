// The transformations that rearrange loops. Those that stage data are in staging.cpp.
#include "schedule/nest.h"

#include <algorithm>

#include "support/error.h"

namespace burnish {
namespace {

// `extent % factor`, or else the one value other than 0 that it can take. An extent that is itself
// a piece, `min(size, rest)`, has a remainder only when it is the last.
Index remainder_of(const Index& extent, int64_t factor) {
  if (extent.terms().size() == 1 && extent.terms()[0].atom->kind == AtomKind::min &&
      extent == Index(Term{1, extent.terms()[0].atom})) {
    const Indices& sides = extent.terms()[0].atom->operands;
    for (const int side : {0, 1})
      if (remainder_of(sides[side], factor) == 0) return remainder_of(sides[1 - side], factor);
  }
  return mod(extent, factor);
}

}  // namespace

Nest::Nest(const Stage& stage) : writes_(stage.writes) {
  for (const Var& axis : stage.axes) loops_.push_back({axis, axis.extent(), false});
  // Even one point needs a loop, to be some thread's share.
  if (loops_.empty()) add_unit_loop();
  const std::shared_ptr<const Reduction> reduction = reduction_of(writes_);
  if (!reduction) return;
  for (const Var& axis : reduction->axes) loops_.push_back({axis, axis.extent(), true});
  reducer_ = reduction->reducer;
  identity_ = identity_of(*reduction);
  sources_ = reduction->sources;
  for (const Expr& source : sources_)
    totals_.push_back(load(Buffer("total", source.dtype(), {}), {}));
  writes_ = writes_with(writes_, {}, totals_);
}

std::vector<Load> Nest::other_loads() const {
  std::vector<Load> loads = loads_in(values_of(writes_));
  for (const Expr& total : totals_)
    std::erase_if(loads, [&](const Load& read) { return read.buffer == total.as<Load>()->buffer; });
  return loads;
}

Split Nest::split(const Var& loop, int64_t factor, Tail tail) {
  const Loop old = find(loop);
  const Index count = ceil_div(old.extent, factor), last = remainder_of(old.extent, factor);
  const Var outer = Var::axis(loop.name() + "o", count),
            inner = Var::axis(loop.name() + "i", factor);
  const Index remaining = old.extent - outer * factor;
  Index size = last == 0 ? Index(factor) : min(factor, remaining);
  if (tail == Tail::own_code && !size.is_constant()) {
    cases_.push_back({Var::unknown("size", {1, factor}, factor), factor, remaining, last});
    size = cases_.back().size;
  }
  replace(position(loop), 1, {{outer, count, old.reduces}, {inner, size, old.reduces}},
          {{loop, outer * factor + inner}});
  return {outer, inner};
}

Var Nest::fuse(const std::vector<Var>& loops) {
  if (loops.size() == 1) return loops[0];
  const size_t first = position(loops.at(0));
  Shape extents;
  std::string name;
  for (const Var& loop : loops) {
    ensure(position(loop) == first + extents.size(), "fused loops are adjacent");
    extents.push_back(extent(loop));
    for (const Var& other : loops)
      ensure(!depends_on(extents.back(), other), "fused loops form a box");
    if (extents.back() != 1) name += (name.empty() ? "" : "_") + loop.name();
  }
  const Var fused = Var::axis(name, product(extents));
  const Indices parts = unflatten(fused, extents);
  Substitution values;
  for (size_t i = 0; i < loops.size(); ++i) values.emplace(loops[i], parts[i]);
  replace(first, loops.size(), {{fused, fused.extent(), loops_[first].reduces}}, values);
  return fused;
}

void Nest::write_out(const Var& loop) {
  ensure(find(loop).reduces && reducer_ == Reducer::sum, "only the terms of a sum are written out");
  Expr sum = substitute(sources_[0], {{loop, 0}});
  for (int64_t i = 1; i < extent(loop).constant(); ++i)
    sum = sum + substitute(sources_[0], {{loop, i}});
  sources_ = {sum};
  loops_.erase(loops_.begin() + static_cast<ptrdiff_t>(position(loop)));
}

void Nest::move_outermost(const std::vector<Var>& loops) {
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    const auto found = loops_.begin() + static_cast<ptrdiff_t>(position(*loop));
    std::rotate(loops_.begin(), found, found + 1);
  }
}

void Nest::move_innermost(const std::vector<Var>& loops) {
  for (const Var& loop : loops) {
    const auto found = loops_.begin() + static_cast<ptrdiff_t>(position(loop));
    std::rotate(found, found + 1, loops_.end());
  }
}

Var Nest::add_unit_loop() {
  return loops_.insert(loops_.begin(), {Var::axis("once", 1), 1, false})->var;
}

bool Nest::has(const Var& loop) const { return std::ranges::count(loops_, loop, &Loop::var) > 0; }

Exprs Nest::values() const {
  Exprs all = sources_;
  for (const Write& write : writes_) all.push_back(write.value);
  return all;
}

std::vector<Var> Nest::loops_that(bool reduce) const {
  std::vector<Var> vars;
  for (const Loop& loop : loops_)
    if (loop.reduces == reduce) vars.push_back(loop.var);
  return vars;
}

size_t Nest::position(const Var& loop) const {
  const auto found = std::ranges::find(loops_, loop, &Loop::var);
  ensure(found != loops_.end(), "the variable is one of the nest's loops");
  return found - loops_.begin();
}

void Nest::replace(size_t first, size_t count, const std::vector<Loop>& loops,
                   const Substitution& values) {
  const auto begin = loops_.begin() + static_cast<ptrdiff_t>(first),
             end = begin + static_cast<ptrdiff_t>(count);
  ensure(std::all_of(begin, end, [](const Loop& loop) { return loop.prefetches.empty(); }),
         "a loop that prefetches is final");
  loops_.insert(loops_.erase(begin, end), loops.begin(), loops.end());
  for (Nest& producer : producers_)
    if (values.contains(producer.home_->loop)) producer.home_->loop = loops.back().var;
  rewrite(values);
}

void Nest::rewrite(const Substitution& values, const Rewriter::Rule& rule) {
  Rewriter rewriter(values, rule);
  sources_ = rewriter(sources_);
  writes_ = burnish::rewrite(writes_, rewriter);
  for (Loop& loop : loops_) {
    loop.extent = rewriter(loop.extent);
    for (Prefetch& prefetch : loop.prefetches) prefetch.position = rewriter(prefetch.position);
  }
  for (Case& tail : cases_) {
    tail.remaining = rewriter(tail.remaining);
    tail.last = rewriter(tail.last);
  }
  for (Nest& producer : producers_) producer.rewrite(values, rule);
}

}  // namespace burnish
