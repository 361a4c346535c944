#include "schedule/gpu/thread_tile.h"

#include <algorithm>
#include <numeric>

#include "schedule/gpu/families.h"
#include "schedule/gpu/tiled_product.h"

namespace burnish::gpu {
namespace {

constexpr int64_t piece = gpu_vector_bytes / 4;
// A warp is four threads down and eight across, so that it reads few places of either tile.
constexpr int64_t warp_down = 4, warp_across = 8;

// `piece` elements of the depth, for each of the thread's rows.
Stmt read_side(const Side& side, const Buffer& registers, const Index& slot, const Index& first) {
  const auto take = [&](const Index& i, const Index& k) {
    return assign({registers, {i, k}}, load(side.tile.at(slot, side.place(i), first + k)));
  };
  if (side.tile.is_along_depth())
    return unrolled(side.count, [&](const Index& i) {
      return in_lanes(piece, [&](const Index& k) { return take(i, k); });
    });
  return unrolled(piece, [&](const Index& k) {
    return unrolled(side.count / side.lanes(), [&](const Index& run) {
      return in_lanes(side.lanes(),
                      [&](const Index& lane) { return take(run * side.lanes() + lane, k); });
    });
  });
}

std::vector<Method::Share> list_thread_tiles(int64_t rows, int64_t columns, const Gpu& gpu) {
  std::vector<Method::Share> shares;
  for (const int64_t own_rows : {2, 4, 8}) {
    for (const int64_t own_columns : {2, 4, 8}) {
      const int64_t down = rows / own_rows, across = columns / own_columns;
      if (down < warp_down || across < warp_across || down * across > 256) continue;
      shares.push_back({{{"thread_rows", own_rows}, {"thread_columns", own_columns}},
                        down * across,
                        own_rows * own_columns + piece * (own_rows + own_columns),
                        ThreadTile::count_instructions(own_rows, own_columns, gpu)});
    }
  }
  return shares;
}

int64_t count_threads(const Knobs& knobs) {
  return knobs.at("rows") / knobs.at("thread_rows") *
         (knobs.at("columns") / knobs.at("thread_columns"));
}

std::unique_ptr<Multiplier> make_thread_tile(const Knobs& knobs, const Tile& rows,
                                             const Tile& columns, const Var& thread,
                                             const Gpu& gpu) {
  const int64_t own_rows = knobs.at("thread_rows"), own_columns = knobs.at("thread_columns");
  const Indices at =
      unflatten(thread, {rows.outer() / own_rows / warp_down,
                         columns.outer() / own_columns / warp_across, warp_down, warp_across});
  return std::make_unique<ThreadTile>(Side{rows, at[0] * warp_down + at[2], own_rows},
                                      Side{columns, at[1] * warp_across + at[3], own_columns}, gpu);
}

}  // namespace

int64_t Side::lanes() const { return tile.is_along_depth() ? 1 : std::gcd(count, piece); }

Index Side::place(const Index& i) const {
  return (floor_div(i, lanes()) * (tile.outer() / count) + position) * lanes() + mod(i, lanes());
}

// OpenCL's compilers take seconds over the whole depth written out.
ThreadTile::ThreadTile(Side rows, Side columns, const Gpu& gpu)
    : rows_(std::move(rows)),
      columns_(std::move(columns)),
      totals_("totals", rows_.tile.buffer().dtype(), {rows_.count, columns_.count}),
      over_depth_(gpu.api == GpuApi::cuda && rows_.tile.depth() <= 64 ? LoopKind::unrolled
                                                                      : LoopKind::serial) {}

Stmt ThreadTile::multiply(const Index& slot) const {
  const Buffer a("a", totals_.dtype(), {rows_.count, piece}),
      b("b", totals_.dtype(), {columns_.count, piece});
  const Stmt products = unrolled(piece, [&](const Index& k) {
    return unrolled(rows_.count, [&](const Index& i) {
      return unrolled(columns_.count, [&](const Index& j) {
        return assign({totals_, {i, j}},
                      call(Fn::fma, {load(a, {i, k}), load(b, {j, k}), load(totals_, {i, j})}));
      });
    });
  });
  return repeat(rows_.tile.depth() / piece, over_depth_, [&](const Index& number) {
    return with_buffers({a, b}, Storage::stack,
                        make_block({read_side(rows_, a, slot, number * piece),
                                    read_side(columns_, b, slot, number * piece), products}));
  });
}

// Four warps share one way to shared memory, and a vector keeps it for two cycles.
double ThreadTile::count_instructions(int64_t rows, int64_t columns, const Gpu& gpu) {
  return overlapped(real(rows * columns) * 128 / real(gpu.fmas_per_cycle),
                    8 * real(rows + columns) / piece);
}

const Method& thread_tiles() {
  static const Method method{
      false, {8, 16, 32}, list_thread_tiles, count_threads, make_thread_tile};
  return method;
}

std::vector<Choice> list_contractions(const Kernel& kernel, const Target& target) {
  const std::optional<Product> form = find_product(kernel);
  return form ? list_tiled(*form, thread_tiles(), *target.gpu) : std::vector<Choice>();
}

ScheduledLoops apply_contraction(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return apply_tiled(find_product(kernel).value(), thread_tiles(), knobs, *target.gpu);
}

}  // namespace burnish::gpu
