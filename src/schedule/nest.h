// The loops of one stage, and the transformations that schedules are written in.
//
// A nest starts as one serial loop for each axis of the stage, and then one for each axis of its
// reduction. No transformation changes what is computed, other than the order of a reduction.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "ir/stmt.h"
#include "schedule/schedule.h"

namespace burnish {

// What becomes of a last piece that is shorter than the others.
enum class Tail : uint8_t {
  shorter,   // The inner loop ends early.
  own_code,  // It gets its own copy of the loops inside, so that their extents are constants.
};

struct Split {
  Var outer;
  Var inner;
};

class Nest {
 public:
  explicit Nest(const Stage& stage);

  // The loops, outermost first.
  std::vector<Var> spatial_loops() const { return loops_that(false); }
  std::vector<Var> reduction_loops() const { return loops_that(true); }
  bool has(const Var& loop) const;
  const Index& extent(const Var& loop) const { return find(loop).extent; }

  // What the reduction reads, and what the writes read besides, in terms of the present loops.
  std::vector<Load> reduced_loads() const { return loads_in(sources_); }
  std::vector<Load> other_loads() const;
  const Writes& writes() const { return writes_; }
  Exprs values() const;  // The terms of the reduction, and what is written.

  //   for i < n            for outer < ceil(n / factor)
  //     f(i)         ->      for inner < min(factor, n - outer * factor)
  //                            f(outer * factor + inner)
  Split split(const Var& loop, int64_t factor, Tail tail = Tail::shorter);

  //   for i < m            for k < m * n
  //     for j < n    ->      f(k / n, k % n)
  //       f(i, j)
  // The loops are adjacent and in order, and no extent depends on another of them.
  Var fuse(const std::vector<Var>& loops);

  // Moves `loops` to one end of the nest, in this order. A loop must stay inside those that its
  // extent depends on.
  //
  // The spatial loops inside the last reduction loop are the tile: its totals are kept in
  // registers. Spatial loops between reduction loops keep theirs in scratch memory.
  void move_outermost(const std::vector<Var>& loops);
  void move_innermost(const std::vector<Var>& loops);

  //   for i < 2
  //     total += f(i)    ->    total += f(0) + f(1)
  // A sum of neighbours that is written out so becomes one instruction, where the CPU has one.
  void write_out(const Var& loop);

  // Adds an outermost loop of one iteration.
  Var add_unit_loop();

  void parallelize(const Var& loop) { find(loop).kind = LoopKind::parallel; }
  void unroll(const Var& loop) { find(loop).kind = LoopKind::unrolled; }
  // The innermost loop. If it reduces, each lane keeps a total, and they are folded at the end.
  void vectorize(const Var& loop) { find(loop).kind = LoopKind::vector; }

  // Makes the writes that follow the reduction in serial loops over the tile, not unrolled ones.
  void roll_epilogue() { rolls_epilogue_ = true; }

  // Stages a constant that the reduction reads in one place: reads it instead from a copy that has
  // one axis for each loop that moves it, so that it is read from start to end.
  Packing pack(const Buffer& constant);

  // Each pass of `loop` reads the same piece of a packed constant. Spreads over those passes the
  // prefetches for the piece that comes next.
  void prefetch_next_piece(const Buffer& packed, const Var& loop);

  // Has each vector of the writes fetch the places that it will touch in the next pass of `loop`.
  void prefetch_next_writes(const Var& loop);

  //   for i                for i
  //     for j        ->      for j: p[j] = ...
  //       f(p[i, j])         for j: f(p[j])
  // Computes, at the top of each iteration of `loop`, the part of `producer` that the iteration
  // reads, into scratch memory whose rows hold whole vectors of `lanes`. Each run of `woven` rows
  // takes turns, a vector at a time, so that a register tile reads them as one stream. Returns the
  // producer's loops.
  Nest& compute_at(const Stage& producer, const Var& loop, int64_t lanes, int64_t woven = 1);

  // Reads `operand` of the reduction from a copy, which each iteration of `loop` makes of its own
  // part, in the order of the loops inside. Their extents are bounded.
  void copy_at(const Load& operand, const Var& loop);

  Stmt lower() const;

 private:
  friend class Lowering;

  struct Loop {
    Var var;
    Index extent;
    bool reduces;
    LoopKind kind = LoopKind::serial;
    std::vector<Prefetch> prefetches;  // Made at the top of each iteration.
  };

  // A tail with its own code: `size` is `full` while that much is `remaining`, and then `last`.
  struct Case {
    Var size;
    int64_t full;
    Index remaining;
    Index last;
  };

  // Where a producer is computed, and into what.
  struct Home {
    Var loop;
    Buffer buffer;
    std::vector<Var> enclosing;
  };

  std::vector<Var> loops_that(bool reduce) const;
  size_t position(const Var& loop) const;
  Loop& find(const Var& loop) { return loops_[position(loop)]; }
  const Loop& find(const Var& loop) const { return loops_[position(loop)]; }
  void replace(size_t first, size_t count, const std::vector<Loop>& loops,
               const Substitution& values);
  // Applies to the producers too.
  void rewrite(const Substitution& values, const Rewriter::Rule& rule = nullptr);
  std::vector<Load> loads_of(const Buffer& buffer) const;

  std::vector<Loop> loops_;
  std::vector<Case> cases_;
  Reducer reducer_ = Reducer::sum;
  Exprs identity_;
  Exprs sources_;  // Empty without a reduction.
  Exprs totals_;   // What stands for the reduction's results in the writes.
  Writes writes_;
  bool rolls_epilogue_ = false;
  std::optional<Home> home_;
  std::list<Nest> producers_;  // Each before those that read it.
};

// How many values a loop's variable can take.
inline int64_t most_iterations(const Var& loop) { return loop.bounds().high + 1; }

}  // namespace burnish
