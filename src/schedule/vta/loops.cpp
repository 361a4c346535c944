// A transfer writes its scratchpad densely, so the buffers there have the sizes of the tile in
// hand, and a tile at an edge does no more work than it must.
#include <algorithm>

#include "ir/instructions.h"
#include "schedule/vta/tiles.h"
#include "support/error.h"

namespace burnish::vta {
namespace {

using Opcode = burnish::Instruction;
using Place = burnish::Load;

// So many elements of an axis, from the first.
struct Run {
  Index first;
  Index count;
};

// A run of a padded axis: zeros, elements, and zeros.
struct PaddedRun {
  Run inside;
  Index before = 0;
  Index after = 0;
};

Opcode alu_opcode(Fn fn) {
  switch (fn) {
    case Fn::min: return Opcode::alu_min;
    case Fn::max: return Opcode::alu_max;
    case Fn::add: return Opcode::alu_add;
    case Fn::mul: return Opcode::alu_mul;
    case Fn::shift_right: return Opcode::alu_shift_right;
    default: throw InternalError("the ALU has no such function");
  }
}

Place entry(const Buffer& buffer, Indices indices) {
  indices.resize(buffer.shape().size());
  return {buffer, indices};
}

// With the entries of `like`.
Buffer scratchpad(const char* name, DType dtype, Shape shape, const Buffer& like) {
  shape.insert(shape.end(), like.shape().end() - 2, like.shape().end());
  return {name, dtype, shape};
}

Stmt transfer(Opcode opcode, const Place& near, const Place& far, const Indices& sizes) {
  Exprs values;
  for (const Index& size : sizes) values.push_back(index_value(size));
  return make_intrinsic(opcode, {near, far}, values);
}

struct Counter {
  Counter(const char* name, const Index& extent)
      : var(Var::axis(name, extent.bounds().high)), extent(extent) {}

  Stmt around(const Stmt& body, LoopKind kind = LoopKind::serial) const {
    return make_for(var, extent, kind, body);
  }

  Var var;
  Index extent;
};

// One instruction. It has two loops of its own, which take the longest, and micro-ops for the rest.
Stmt tensorize(std::vector<Counter> loops, Stmt step) {
  std::ranges::stable_sort(loops, {}, [](const Counter& loop) { return loop.var.bounds().high; });
  for (size_t i = 0; i < loops.size(); ++i)
    step = loops[i].around(step, i + 2 < loops.size() ? LoopKind::unrolled : LoopKind::serial);
  return step;
}

Run piece(const Var& number, int64_t size, int64_t whole) {
  return {number * size, whole % size == 0 ? size : min(size, whole - number * size)};
}

PaddedRun window_of(const Structure::Axis& axis, const Run& places) {
  const Index first = places.first * axis.stride - axis.before, count = axis.reach(places.count);
  if (!axis.is_padded()) return {{first, count}};
  const Index before = max(-first, 0), after = max(first + count - axis.size, 0);
  return {{first + before, count - before - after}, before, after};
}

class TileWriter {
 public:
  // `at` numbers the tile's batch, channels, rows and columns.
  TileWriter(const Structure& kernel, const Tiles& tiles, const std::vector<Var>& at)
      : kernel_(kernel),
        tiles_(tiles),
        batch_(at[0]),
        channels_(piece(at[1], tiles.channels, kernel.blocks_out())),
        rows_(piece(at[2], tiles.rows, kernel.axes[0].places)),
        columns_(piece(at[3], tiles.columns, kernel.axes[1].places)) {}

  Stmt write() const {
    std::vector<Stmt> steps;
    if (kernel_.table)
      steps.push_back(transfer(Opcode::dma_load, entry(table_, {}),
                               entry(*kernel_.table, {channels_.first}),
                               {1, channels_.count * kernel_.table_width(), 0, 0, 0, 0, 0}));
    steps.push_back(kernel_.weights ? multiply() : pool());
    for (const Structure::Step& step : kernel_.steps) steps.push_back(apply(step));
    steps.push_back(move_tile(Opcode::dma_store, totals_, kernel_.result));
    // A table stays from tile to tile, so nothing else may come to lie on it.
    const Stmt tile = make_allocate(totals_, Storage::accumulators, make_block(steps));
    return kernel_.table ? make_allocate(table_, Storage::accumulators, tile) : tile;
  }

 private:
  Place at_point(const Buffer& buffer) const { return entry(buffer, {o_.var, y_.var, x_.var}); }

  Stmt over_tile(Opcode opcode, std::vector<Place> places, Exprs values = {}) const {
    return tensorize({o_, y_, x_}, make_intrinsic(opcode, std::move(places), std::move(values)));
  }

  Stmt clear() const { return over_tile(Opcode::clear, {at_point(totals_)}); }

  Buffer patch_of(DType dtype, const Index& blocks) const {
    return scratchpad(
        "patch", dtype,
        {blocks, rows_read(kernel_, rows_.count), kernel_.axes[1].reach(columns_.count)},
        kernel_.image);
  }

  Place under_tap(const Buffer& patch, const Index& block, const Index& i, const Index& j) const {
    const auto& [down, across] = kernel_.axes;
    return entry(patch, {block, y_.var * (down.stride / row_step(kernel_)) + i * down.dilation,
                         x_.var * across.stride + j * across.dilation});
  }

  Stmt load_patch(const Buffer& patch, const Run& blocks) const {
    const auto& [down, across] = kernel_.axes;
    PaddedRun rows = window_of(down, rows_);
    const PaddedRun columns = window_of(across, columns_);
    if (row_step(kernel_) > 1) rows.inside.count = rows_.count;
    const auto corner = [&](const Index& block) {
      return entry(kernel_.image,
                   {batch_, blocks.first + block, rows.inside.first, columns.inside.first});
    };
    if (joins_image_rows(kernel_, tiles_))
      return transfer(Opcode::dma_load, entry(patch, {}), corner(0),
                      {blocks.count, rows.inside.count * columns.inside.count,
                       down.size * across.size, 0, 0, 0, 0});
    const Counter block("block", blocks.count);
    return block.around(
        transfer(Opcode::dma_load, entry(patch, {block.var}), corner(block.var),
                 {rows.inside.count, columns.inside.count, across.size * row_step(kernel_),
                  rows.before, rows.after, columns.before, columns.after}));
  }

  // Between a buffer like the totals and one like the result.
  Stmt move_tile(Opcode opcode, const Buffer& near, const Buffer& far) const {
    const auto& [down, across] = kernel_.axes;
    const auto move = [&](const Index& block, Indices sizes) {
      if (opcode == Opcode::dma_load) sizes.resize(7);
      return transfer(opcode, entry(near, {block}),
                      entry(far, {batch_, channels_.first + block, rows_.first, columns_.first}),
                      sizes);
    };
    if (joins_result_rows(kernel_, tiles_))
      return move(0, {channels_.count, rows_.count * columns_.count, down.places * across.places});
    return o_.around(move(o_.var, {rows_.count, columns_.count, across.places}));
  }

  Stmt multiply() const {
    const Counter chunk("chunk", ceil_div(kernel_.blocks_in(), tiles_.depth));
    const Run blocks = piece(chunk.var, tiles_.depth, kernel_.blocks_in());
    const Counter c("c", blocks.count);
    const Buffer patch = patch_of(DType::i8, blocks.count),
                 filter = scratchpad("filter", DType::i8,
                                     {channels_.count, blocks.count, i_.extent, j_.extent},
                                     *kernel_.weights);
    const Stmt load_filter = transfer(Opcode::dma_load, entry(filter, {}),
                                      entry(*kernel_.weights, {channels_.first, blocks.first}),
                                      {channels_.count, blocks.count * kernel_.taps(),
                                       kernel_.blocks_in() * kernel_.taps(), 0, 0, 0, 0});
    const Stmt gemm =
        make_intrinsic(Opcode::gemm, {at_point(totals_), under_tap(patch, c.var, i_.var, j_.var),
                                      entry(filter, {o_.var, c.var, i_.var, j_.var})});
    // The totals are cleared as late as can be, as the last tile's may still be on their way out.
    const Stmt body = make_block({load_patch(patch, blocks), load_filter,
                                  make_if(is_equal(chunk.var, 0), clear()),
                                  tensorize({j_, i_, c, o_, y_, x_}, gemm)});
    return chunk.around(
        make_allocate(patch, Storage::inputs, make_allocate(filter, Storage::weights, body)));
  }

  // The ALU cannot copy, so a maximum starts as zero plus its first tap.
  Stmt pool() const {
    const Buffer patch = patch_of(DType::i32, channels_.count);
    const bool is_max = kernel_.reducer == Reducer::max;
    const Stmt first =
        over_tile(Opcode::alu_add, {at_point(totals_), under_tap(patch, o_.var, 0, 0)});
    const Stmt fold = make_intrinsic(is_max ? Opcode::alu_max : Opcode::alu_add,
                                     {at_point(totals_), under_tap(patch, o_.var, i_.var, j_.var)});
    return make_allocate(patch, Storage::accumulators,
                         make_block({load_patch(patch, channels_), clear(), is_max ? first : Stmt(),
                                     tensorize({j_, i_, o_, y_, x_}, fold)}));
  }

  Stmt apply(const Structure::Step& step) const {
    const Opcode opcode = alu_opcode(step.fn);
    if (step.is_immediate) return over_tile(opcode, {at_point(totals_)}, {index_value(step.value)});
    const Place number = entry(table_, {o_.var, step.value});
    if (!step.shortcut) return over_tile(opcode, {at_point(totals_), number});
    const Buffer other("shortcut", DType::i32, totals_.shape());
    return make_allocate(other, Storage::accumulators,
                         make_block({move_tile(Opcode::dma_load, other, *step.shortcut),
                                     over_tile(Opcode::alu_mul, {at_point(other), number}),
                                     over_tile(opcode, {at_point(totals_), at_point(other)})}));
  }

  const Structure& kernel_;
  const Tiles& tiles_;
  const Index batch_;
  const Run channels_, rows_, columns_;
  const Counter o_{"o", channels_.count}, y_{"y", rows_.count}, x_{"x", columns_.count};
  const Counter i_{"i", kernel_.axes[0].taps}, j_{"j", kernel_.axes[1].taps};
  const Buffer totals_ = scratchpad("totals", DType::i32,
                                    {channels_.count, rows_.count, columns_.count}, kernel_.result);
  const Buffer table_ =
      scratchpad("table", DType::i32, {channels_.count, kernel_.table_width()}, kernel_.result);
};

}  // namespace

Stmt write_loops(const Structure& kernel, const Tiles& tiles) {
  const std::vector<Var> at{Var::axis("batch", kernel.batches()),
                            Var::axis("group", ceil_div(kernel.blocks_out(), tiles.channels)),
                            Var::axis("band", ceil_div(kernel.axes[0].places, tiles.rows)),
                            Var::axis("strip", ceil_div(kernel.axes[1].places, tiles.columns))};
  Stmt body = TileWriter(kernel, tiles, at).write();

  const std::vector<Var> order = tiles.keeps_image ? std::vector{at[0], at[2], at[3], at[1]}
                                                   : std::vector{at[1], at[0], at[2], at[3]};
  const Shape counts = extents_of(order);
  const Counter thread("thread", tiles.threads),
      turn("turn", ceil_div(product(counts) - thread.var, tiles.threads));
  const Indices numbers = unflatten(turn.var * tiles.threads + thread.var, counts);
  for (size_t i = order.size(); i-- > 0;)
    if (counts[i] != 1) body = make_let(order[i], index_value(numbers[i]), body);
  return thread.around(turn.around(body), LoopKind::virtual_thread);
}

}  // namespace burnish::vta
