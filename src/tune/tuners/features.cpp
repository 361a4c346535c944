#include "tune/tuners/features.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "target/gpu.h"

namespace burnish {
namespace {

double typical(const Index& index) {
  return static_cast<double>(std::max<int64_t>(index.typical(), 1));
}

// A store, inside its loops.
struct Site {
  const Store* store = nullptr;
  std::vector<const For*> loops;  // Outermost first.
  double operations = 0;          // Over all its executions.
};

// How often the body of `loops` runs, counting only the loops that `counts` admits.
template <class Counts>
double trips(std::span<const For* const> loops, const Counts& counts) {
  double product = 1;
  for (const For* loop : loops)
    if (counts(*loop)) product *= typical(loop->extent);
  return product;
}

bool is_scalar(const For& loop) { return loop.kind != LoopKind::vector; }
bool is_unrolled(const For& loop) { return loop.kind == LoopKind::unrolled; }
bool is_rolled(const For& loop) { return is_scalar(loop) && !is_unrolled(loop); }

// Counts instructions as if every tile were a whole one.
class Census {
 public:
  explicit Census(const Stmt& body) { visit(body, /*runs=*/true); }

  double operations = 0, loads = 0, stores = 0, prefetches = 0, branches = 0;
  double code = 0;
  double shares = 1;  // Of the first parallel loop, or the blocks of the first launch.
  double threads = 0, shared_bytes = 0, intrinsics = 0;  // On a GPU.
  Site hottest;
  std::vector<Buffer> registers;

 private:
  void visit(const Stmt& stmt, bool runs) {
    if (const auto* loop = stmt.as<For>()) {
      const bool is_shared_out = loop->kind == LoopKind::parallel || loop->kind == LoopKind::block;
      if (is_shared_out && !hottest.store) shares = typical(loop->extent);
      if (loop->kind == LoopKind::thread && !hottest.store) threads = typical(loop->extent);
      loops_.push_back(loop);
      if (runs && is_rolled(*loop)) branches += trips(loops_, is_scalar);
      visit(loop->body, runs);
      loops_.pop_back();
    } else if (const auto* branch = stmt.as<If>()) {
      visit(branch->then, runs);
      visit(branch->otherwise, false);
    } else if (const auto* store = stmt.as<Store>()) {
      count(*store, runs);
    } else {
      if (runs && stmt.as<Prefetch>()) prefetches += trips(loops_, is_scalar);
      if (runs && stmt.as<Intrinsic>()) intrinsics += trips(loops_, is_scalar);
      if (const auto* allocate = stmt.as<Allocate>()) {
        if (allocate->storage == Storage::stack) registers.push_back(allocate->buffer);
        if (allocate->storage == Storage::shared)
          shared_bytes += typical(allocate->buffer.span_bytes());
      }
      for (const Stmt& part : parts_of(stmt)) visit(part, runs);
    }
  }

  void count(const Store& store, bool runs) {
    const Exprs values = values_of(store.writes);
    double each = 0;
    for_each_node(values, [&](const Expr& x) { each += x.as<Apply>() ? 1 : 0; });
    code += (each + 1) * trips(loops_, is_unrolled);
    if (!runs) return;
    const double executions = trips(loops_, is_scalar);
    operations += each * executions;
    for (const Write& write : store.writes)
      if (std::ranges::count(registers, write.buffer) == 0) stores += executions;
    // The unrolled copies share a load that they do not move.
    for (const Load& read : loads_in(values))
      if (std::ranges::count(registers, read.buffer) == 0)
        loads += trips(loops_, [&](const For& loop) {
          return is_rolled(loop) || (is_unrolled(loop) && moves(read, loop));
        });
    if (each * executions >= hottest.operations) hottest = {&store, loops_, each * executions};
  }

  static bool moves(const Load& read, const For& loop) {
    return any_depends_on(read.indices, loop.var);
  }

  std::vector<const For*> loops_;
};

// One of the hottest store's operands.
struct Stream {
  std::vector<double> bytes;  // That it touches inside each depth of the loops.
  double row_bytes = 0;       // Between the outermost unrolled copies.
};

Stream follow(const Load& read, const Site& site) {
  const Index position = read.buffer.position(read.indices);
  const auto element = static_cast<double>(size_bytes(read.buffer.dtype()));
  Stream stream{{element}};
  for (auto loop = site.loops.rbegin(); loop != site.loops.rend(); ++loop) {
    const Var& var = (*loop)->var;
    const bool moves = depends_on(position, var);
    stream.bytes.push_back(std::min(stream.bytes.back() * (moves ? typical((*loop)->extent) : 1),
                                    typical(read.buffer.span_bytes())));
    if (moves && is_unrolled(**loop))
      stream.row_bytes = element * typical(substitute(position, {{var, 1}}) - position.typical());
  }
  std::ranges::reverse(stream.bytes);
  return stream;
}

// The outermost depth at which all the streams together fit in `capacity_bytes`.
size_t fitting_depth(std::span<const Stream> streams, size_t depths, double capacity_bytes) {
  for (size_t depth = 0; depth < depths; ++depth) {
    double bytes = 0;
    for (const Stream& stream : streams) bytes += stream.bytes[depth];
    if (bytes <= capacity_bytes) return depth;
  }
  return depths;
}

}  // namespace

std::vector<float> loop_features(const Kernel& kernel, const Schedule& schedule,
                                 const Target& target) {
  const ScheduledKernel scheduled = apply_schedule(kernel, schedule, target);
  const Census census(scheduled.function.body);
  const Site& hot = census.hottest;
  if (!hot.store) return {};
  std::vector<float> features;
  const auto add = [&](double value) { features.push_back(static_cast<float>(value)); };

  const double work = typical(count_flops(kernel)) / target.lanes(DType::f32);
  for (const double count : {census.operations, hot.operations, census.loads, census.stores,
                             census.prefetches, census.branches})
    add(count / work);
  add(census.code);

  const auto cores = static_cast<double>(target.gpu ? target.gpu->multiprocessors : target.threads);
  const double rounds = std::ceil(census.shares / cores);
  add(rounds);
  add(rounds * cores / census.shares);
  if (target.gpu)
    for (const double value : {census.threads, census.shared_bytes, census.intrinsics / work})
      add(value);

  const auto l1 = static_cast<double>(target.caches.l1_bytes),
             l2 = static_cast<double>(target.caches.l2_bytes);
  double packed_bytes = 0;
  for (const Packing& packing : scheduled.packings)
    packed_bytes += typical(packing.packed.span_bytes());
  add(packed_bytes / work);
  add(typical(scratch_bytes(scheduled.function.body)) / l2);

  // The innermost loop that is still a loop, and the run of them over which the totals stay put.
  const Write& total = hot.store->writes.at(0);
  const Index place = total.buffer.position(total.indices);
  double innermost = 0, run = 1;
  for (auto loop = hot.loops.rbegin(); loop != hot.loops.rend(); ++loop) {
    if (!is_rolled(**loop)) continue;
    if (innermost == 0) innermost = typical((*loop)->extent);
    if (depends_on(place, (*loop)->var)) break;
    run *= typical((*loop)->extent);
  }
  add(trips(hot.loops, is_unrolled));
  add(innermost);
  add(run);

  std::vector<Stream> streams;
  for (const Load& read : loads_in(values_of(hot.store->writes)))
    if (std::ranges::count(census.registers, read.buffer) == 0)
      streams.push_back(follow(read, hot));
  streams.resize(2, {std::vector<double>(hot.loops.size() + 1)});
  for (const Stream& stream : streams) add(stream.row_bytes);
  for (const double capacity : {l1 / 2, l1, l2 / 4, l2}) {
    const size_t depth = fitting_depth(streams, hot.loops.size(), capacity);
    const double refills = trips(std::span(hot.loops).first(depth), is_scalar);
    for (const Stream& stream : streams) add(stream.bytes[depth] * refills / work);
  }
  return features;
}

}  // namespace burnish
