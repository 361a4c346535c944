#include "schedule/gpu/loops.h"

#include <algorithm>

namespace burnish::gpu {

Stmt launch(const Var& block, const Var& thread, const Stmt& body) {
  return make_for(block, LoopKind::block, make_for(thread, LoopKind::thread, body));
}

Stmt repeat(const Index& count, LoopKind kind, const Body& body) {
  if (count == 1) return body(0);
  const Var i = Var::axis(kind == LoopKind::vector ? "lane" : "i", count);
  return make_for(i, kind, body(i));
}

Stmt in_lanes(int64_t count, const Body& body) { return repeat(count, LoopKind::vector, body); }

Stmt in_turns(const Index& count, const Index& thread, int64_t threads, const Body& body) {
  constexpr int64_t most_unrolled = 16;
  const Index turns = ceil_div(count, threads);
  const bool is_short = turns.is_constant() && turns.constant() <= most_unrolled;
  return repeat(turns, is_short ? LoopKind::unrolled : LoopKind::serial, [&](const Index& turn) {
    const Index i = turn * threads + thread;
    return make_if(is_less(i, count), body(i));
  });
}

Stmt barrier() { return Stmt({Barrier{}}); }

Stmt assign(const Load& place, const Expr& value) {
  return make_store({{place.buffer, place.indices, value}});
}

Stmt fill(const Buffer& registers, double value) {
  const std::vector<Var> axes = make_axes(registers.shape());
  Stmt body = assign({registers, to_indices(axes)}, constant(registers.dtype(), value));
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis)
    body = make_for(*axis, LoopKind::unrolled, body);
  return body;
}

Stmt with_buffers(const std::vector<Buffer>& buffers, Storage storage, Stmt body) {
  for (auto buffer = buffers.rbegin(); buffer != buffers.rend(); ++buffer)
    body = make_allocate(*buffer, storage, body);
  return body;
}

int64_t step_of(const Load& access, const Var& axis) {
  const Index position = access.buffer.position(access.indices);
  return std::abs(substitute(position, {{axis, 1}}).typical() - position.typical());
}

std::vector<Var> by_steps(std::vector<Var> axes, const Load& access) {
  std::erase_if(axes, [](const Var& axis) { return axis.extent() == 1; });
  std::ranges::stable_sort(axes, std::greater(), [&](const Var& axis) {
    const int64_t step = step_of(access, axis);
    return step == 0 ? INT64_MAX : step;
  });
  return axes;
}

std::vector<Var> in_order_of_writes(const Stage& stage) {
  return by_steps(stage.axes, {stage.writes.at(0).buffer, stage.writes[0].indices});
}

std::vector<Var> in_order_of_reads(const Reduction& reduction, const Kernel& kernel) {
  for (const Load& read : loads_in(reduction.sources))
    if (!is_constant(kernel, read.buffer)) return by_steps(reduction.axes, read);
  return reduction.axes;
}

int64_t typical(const Index& size) { return std::max<int64_t>(size.typical(), 1); }

}  // namespace burnish::gpu
