#include "schedule/windows.h"

#include <algorithm>

#include "support/error.h"

namespace burnish {
namespace {

class Closer {
 public:
  explicit Closer(const Windows& windows) : windows_(windows) {}

  Stmt operator()(const Stmt& stmt) const {
    const Closer& close = *this;
    const Overloaded cases{
        [&](const Block& block) {
          std::vector<Stmt> steps;
          std::ranges::transform(block.steps, std::back_inserter(steps), close);
          return make_block(steps);
        },
        [&](const For& loop) {
          const LoopKind kind = loop.kind == LoopKind::parallel ? LoopKind::serial : loop.kind;
          return make_for(loop.var, loop.extent, kind, close(loop.body));
        },
        [&](const Store& store) { return make_store(close(store.writes), store.may_spill); },
        [&](const If& test) {
          return make_if(test.condition, close(test.then), close(test.otherwise));
        },
        [&](const Allocate& own) {
          return make_allocate(own.buffer, own.storage, close(own.body));
        },
        [&](const Prefetch& prefetch) {
          const Load corner = close(Load{prefetch.buffer, Indices(prefetch.buffer.shape().size())});
          return Stmt({Prefetch{corner.buffer,
                                corner.buffer.position(corner.indices) + prefetch.position}});
        },
        [&](const TileProduct& product) {
          return Stmt({TileProduct{product.totals, product.step, product.rows,
                                   close(product.columns), close(product.meanwhile)}});
        },
        [&](const auto&) -> Stmt { throw InternalError("a family writes no such statement"); }};
    return std::visit(cases, stmt.node().value);
  }

  Writes operator()(const Writes& writes) const {
    Rewriter rewriter([&](const Expr& x) -> std::optional<Expr> {
      const auto* read = x.as<Load>();
      if (!read || !windows_.contains(read->buffer)) return std::nullopt;
      Load whole = (*this)(*read);
      return load(whole.buffer, std::move(whole.indices));
    });
    Writes result = rewrite(writes, rewriter);
    for (Write& write : result) {
      Load whole = (*this)(Load{write.buffer, write.indices});
      write.buffer = whole.buffer;
      write.indices = std::move(whole.indices);
    }
    return result;
  }

  Load operator()(const Load& access) const {
    const auto found = windows_.find(access.buffer);
    if (found == windows_.end()) return access;
    auto [whole, origin, indices] = found->second;
    for (size_t axis = 0; axis < origin.size(); ++axis)
      indices.push_back(origin[axis] + access.indices[axis]);
    return {whole, indices};
  }

 private:
  const Windows& windows_;
};

// Those of the counters that move a constant which is packed.
std::vector<Var> moving_counters(const std::vector<Packing>& packings, const Windows& windows,
                                 std::vector<Var> counters) {
  Indices origins;
  for (const Packing& packing : packings)
    for (const Load& read : loads_in(values_of(packing.stages.front().writes)))
      for (const Index& index : Closer(windows)(read).indices) origins.push_back(index);
  std::erase_if(counters, [&](const Var& counter) {
    return std::ranges::none_of(origins,
                                [&](const Index& index) { return depends_on(index, counter); });
  });
  return counters;
}

}  // namespace

ScheduledLoops close_windows(const ScheduledLoops& loops, Windows windows,
                             const std::vector<Var>& counters) {
  const std::vector<Var> outer = moving_counters(loops.packings, windows, counters);
  for (const Packing& packing : loops.packings) {
    for (const Stage& stage : packing.stages) {
      const Buffer& part = stage.writes.at(0).buffer;
      Shape shape = extents_of(outer);
      shape.insert(shape.end(), part.shape().begin(), part.shape().end());
      windows.emplace(part, Window{{part.name(), part.dtype(), shape},
                                   Indices(part.shape().size()),
                                   to_indices(outer)});
    }
  }

  const Closer close(windows);
  ScheduledLoops result{close(loops.body)};
  for (const Packing& packing : loops.packings) {
    Packing& whole = result.packings.emplace_back(Packing{windows.at(packing.packed).whole});
    for (const Stage& stage : packing.stages) {
      std::vector<Var> axes = outer;
      axes.insert(axes.end(), stage.axes.begin(), stage.axes.end());
      whole.stages.push_back({axes, close(stage.writes)});
    }
  }
  return result;
}

}  // namespace burnish
