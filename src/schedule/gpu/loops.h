// The words that a GPU's families are written in.
//
// A kernel's loops are a sequence of launches, each a block loop around a thread loop. All that is
// inside is what one thread does.
#pragma once

#include <functional>

#include "ir/instructions.h"
#include "schedule/family.h"
#include "schedule/grid.h"
#include "target/gpu.h"

namespace burnish::gpu {

using Body = std::function<Stmt(const Index&)>;

Stmt launch(const Var& block, const Var& thread, const Stmt& body);
Stmt repeat(const Index& count, LoopKind kind, const Body& body);
inline Stmt unrolled(int64_t count, const Body& body) {
  return repeat(count, LoopKind::unrolled, body);
}
// The body is one store.
Stmt in_lanes(int64_t count, const Body& body);
// The block's threads take turns at `count` iterations.
Stmt in_turns(const Index& count, const Index& thread, int64_t threads, const Body& body);
Stmt barrier();
Stmt assign(const Load& place, const Expr& value);
Stmt fill(const Buffer& registers, double value);
Stmt with_buffers(const std::vector<Buffer>& buffers, Storage storage, Stmt body);

// How many elements apart `access` is from one step of `axis` to the next, at the typical sizes.
int64_t step_of(const Load& access, const Var& axis);

// Those of more than one step, from the longest step in `access` to the shortest.
std::vector<Var> by_steps(std::vector<Var> axes, const Load& access);
std::vector<Var> in_order_of_writes(const Stage& stage);
// By the first operand that is no constant.
std::vector<Var> in_order_of_reads(const Reduction& reduction, const Kernel& kernel);

// At the typical sizes; at least 1.
int64_t typical(const Index& size);
inline int64_t count_points(const std::vector<Var>& axes) {
  return typical(product(extents_of(axes)));
}

}  // namespace burnish::gpu
