// The transformations that give data a new home: packing, prefetching and computing at a loop.
#include <algorithm>

#include "schedule/nest.h"
#include "support/error.h"
#include "target/traffic.h"

namespace burnish {
namespace {

// More at once would fill the queue of misses, and stall the loads that the arithmetic is waiting
// for.
constexpr int64_t most_prefetches_in_a_row = 4;

Rewriter::Rule redirect(const Buffer& from, std::function<Expr(const Indices&)> read) {
  return [from, read = std::move(read)](const Expr& x) {
    const auto* old = x.as<Load>();
    return old && old->buffer == from ? std::optional(read(old->indices)) : std::nullopt;
  };
}

struct Range {
  Index start;
  Index extent;

  bool operator==(const Range&) const = default;
};

// What `index` covers while loops of these extents run, if it is `start + i` for at most one of
// them.
std::optional<Range> range_of(const Index& index, const std::map<Var, Index>& loops) {
  std::optional<Range> range;
  for (const auto& [loop, extent] : loops) {
    if (!depends_on(index, loop)) continue;
    if (range || stride_of(index, loop) != 1) return std::nullopt;
    range = {index - loop, extent};
  }
  return range.value_or(Range{index, 1});
}

// Of the shape [..., run, row in the run, column]. A step along the first axis is an odd number of
// cache lines. Otherwise its slices, which are often a power of two apart, would all compete for
// one set of the cache.
Layout scratch_layout(const Shape& shape, DType dtype, int64_t lanes) {
  const int columns = static_cast<int>(shape.size()) - 1;
  Layout layout = Layout::dense(shape, Blocking{columns, lanes});
  layout.strides[columns - 1] = lanes;
  layout.strides[columns] = lanes * shape[columns - 1];
  const int64_t line = cache_line_bytes / size_bytes(dtype);
  layout.strides[0] = round_up(layout.strides[0], 2 * line) + line;
  return layout;
}

}  // namespace

std::vector<Load> Nest::loads_of(const Buffer& buffer) const {
  std::vector<Load> loads = loads_in(values());
  std::erase_if(loads, [&](const Load& read) { return read.buffer != buffer; });
  for (const Nest& producer : producers_)
    for (const Load& read : producer.loads_of(buffer)) loads.push_back(read);
  return loads;
}

Packing Nest::pack(const Buffer& constant) {
  std::vector<Load> loads = reduced_loads();
  std::erase_if(loads, [&](const Load& read) { return read.buffer != constant; });
  ensure(loads.size() == 1, "a packed constant is read in one place");
  const Indices& indices = loads[0].indices;

  std::vector<Var> loops = home_ ? home_->enclosing : std::vector<Var>();
  for (const Loop& loop : loops_) loops.push_back(loop.var);
  std::erase_if(loops, [&](const Var& loop) { return !any_depends_on(indices, loop); });
  // Loops that were cut from one make one axis again, so that schedules whose copies would be the
  // same bytes also have the same recipe for them.
  Shape shape;
  Indices at;
  std::vector<Var> innermost;  // Of each axis.
  for (const Var& loop : loops) {
    const auto continues = [&](const Index& index) {
      const std::optional<Index> step = stride_of(index, loop);
      return step && stride_of(index, innermost.back()) == *step * most_iterations(loop);
    };
    if (innermost.empty() || !std::ranges::all_of(indices, continues)) {
      shape.emplace_back(1);
      at.emplace_back(0);
      innermost.push_back(loop);
    }
    shape.back() = shape.back() * most_iterations(loop);
    at.back() = at.back() * most_iterations(loop) + loop;
    innermost.back() = loop;
  }
  const Buffer packed("packed", constant.dtype(), shape);

  Stage stage{make_axes(shape)};
  Substitution as_axes;
  for (const Var& loop : loops) as_axes.emplace(loop, 0);
  for (size_t i = 0; i < innermost.size(); ++i) as_axes.at(innermost[i]) = stage.axes[i];
  const Indices source = substitute(indices, as_axes);
  Expr exists = boolean(true);
  for (size_t axis = 0; axis < source.size(); ++axis)
    exists = exists && is_less(source[axis], constant.shape()[axis]);
  stage.writes = {
      {packed, to_indices(stage.axes),
       guard(exists, load(constant, source), burnish::constant(constant.dtype(), 0.0))}};

  sources_ =
      Rewriter(redirect(constant, [&](const Indices&) { return load(packed, at); }))(sources_);
  return {packed, {stage}};
}

void Nest::prefetch_next_piece(const Buffer& packed, const Var& loop) {
  const Indices indices = loads_of(packed).at(0).indices;
  Substitution at_start;
  int64_t piece = 1;
  for (const Loop& inner : std::span(loops_).subspan(position(loop))) {
    if (!any_depends_on(indices, inner.var)) continue;
    at_start.emplace(inner.var, 0);
    piece *= most_iterations(inner.var);
  }
  const Index next_piece = packed.position(substitute(indices, at_start)) + piece;

  // Go inward until one iteration's share of the piece is a few lines.
  const int64_t line = cache_line_bytes / size_bytes(packed.dtype());
  Index iteration = 0;
  int64_t iterations = 1;
  // A run may make fewer passes than there is room for, so then the first few fetch it all.
  constexpr int64_t passes_to_count_on = 3;
  bool is_symbolic = false;
  for_each_var(extent(loop),
               [&](const Var& var) { is_symbolic = is_symbolic || !var.atom()->extent; });
  for (size_t i = position(loop);; ++i) {
    Loop& here = loops_[i];
    const int64_t count = here.var == loop && is_symbolic
                              ? std::min(most_iterations(loop), passes_to_count_on)
                              : most_iterations(here.var);
    iteration = iteration * count + mod(here.var, count);
    iterations *= count;
    const int64_t share = divide_up(piece, iterations);
    const Loop& next = loops_[i + 1];
    const bool can_go_on = next.kind == LoopKind::serial && (next.reduces || next.extent == 1);
    if (share > most_prefetches_in_a_row * line && can_go_on) continue;
    for (int64_t offset = 0; offset < std::min(share, 4 * most_prefetches_in_a_row * line);
         offset += line)
      here.prefetches.push_back({packed, next_piece + iteration * share + offset});
    return;
  }
}

void Nest::prefetch_next_writes(const Var& loop) {
  const Var& lane = loops_.back().var;
  std::vector<Load> places = other_loads();
  for (const Write& write : writes_) places.push_back({write.buffer, write.indices});
  for (const auto& [buffer, indices] : places) {
    const bool is_staged = std::ranges::any_of(
        producers_,
        [&, &buffer = buffer](const Nest& producer) { return producer.home_->buffer == buffer; });
    const auto is_moved_by = [&, &indices = indices](const Loop& inner) {
      return any_depends_on(indices, inner.var);
    };
    // What only the columns move, such as a bias, is small.
    if (is_staged || !std::ranges::all_of(std::span(loops_).subspan(position(loop)), is_moved_by))
      continue;
    loops_.end()[-2].prefetches.push_back(
        {buffer, buffer.position(substitute(indices, {{loop, loop + 1}, {lane, 0}}))});
  }
}

Nest& Nest::compute_at(const Stage& producer, const Var& loop, int64_t lanes, int64_t woven) {
  const Write& first = producer.writes.at(0);
  const std::vector<Load> loads = loads_of(first.buffer);
  std::map<Var, Index> inner;
  for (const Loop& each : std::span(loops_).subspan(position(loop) + 1))
    inner.emplace(each.var, each.extent);
  for (const Nest& reader : producers_)
    for (const Loop& each : reader.loops_) inner.emplace(each.var, each.extent);

  // An axis shrinks if all the reads of it cover the same range.
  Stage part = producer;
  Shape shape = first.buffer.shape();
  Indices starts(shape.size());
  Substitution shifted;
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    const std::optional<Var> axis = first.indices[dim].as_var();
    const std::optional<Range> range = range_of(loads.at(0).indices[dim], inner);
    const auto agrees = [&](const Load& read) {
      return range_of(read.indices[dim], inner) == range;
    };
    if (!axis || !range || !std::ranges::all_of(loads, agrees)) continue;
    const Var local = Var::axis(axis->name(), range->extent);
    starts[dim] = range->start;
    if (starts[dim] != 0 || local.extent() != shape[dim]) shape[dim] = most_iterations(local);
    shifted.emplace(*axis, starts[dim] + local);
    std::ranges::replace(part.axes, *axis, local);
  }

  const auto rows = shape.insert(shape.end() - 1, woven) - 1;
  *rows = ceil_div(*rows, woven);
  const Buffer buffer(first.buffer.name(), first.buffer.dtype(), shape,
                      scratch_layout(shape, first.buffer.dtype(), lanes));
  const auto within = [&](Indices indices) {
    for (size_t dim = 0; dim < indices.size(); ++dim) indices[dim] = indices[dim] - starts[dim];
    const Index row = indices.end()[-2];
    indices.insert(indices.end() - 1, mod(row, woven))[-1] = floor_div(row, woven);
    return indices;
  };
  rewrite({}, redirect(first.buffer,
                       [&](const Indices& indices) { return load(buffer, within(indices)); }));
  Rewriter shift(shifted);
  part.writes = burnish::rewrite(producer.writes, shift);
  for (Write& write : part.writes)
    write = {buffer, within(write.indices), write.value, write.condition};

  Nest& nest = producers_.emplace_front(part);
  nest.home_ = {loop, buffer, {}};
  for (const Loop& outer : std::span(loops_).first(position(loop) + 1))
    nest.home_->enclosing.push_back(outer.var);
  return nest;
}

void Nest::copy_at(const Load& operand, const Var& loop) {
  Nest copy(Stage{});
  copy.loops_.clear();
  Shape shape;
  Indices at;
  for (const Loop& inner : std::span(loops_).subspan(position(loop) + 1)) {
    if (!any_depends_on(operand.indices, inner.var)) continue;
    const bool is_vector = inner.kind == LoopKind::vector;
    copy.loops_.push_back(
        {inner.var, inner.extent, false, is_vector ? inner.kind : LoopKind::serial});
    shape.emplace_back(most_iterations(inner.var));
    at.emplace_back(inner.var);
  }
  for (const Case& tail : cases_)
    if (std::ranges::any_of(copy.loops_,
                            [&](const Loop& own) { return depends_on(own.extent, tail.size); }))
      copy.cases_.push_back(tail);

  const Buffer buffer(
      "copy", operand.buffer.dtype(), shape,
      Layout::dense(shape, Blocking{static_cast<int>(shape.size()) - 1, shape.back().constant()}));
  copy.writes_ = {{buffer, at, load(operand)}};
  copy.home_ = {loop, buffer, {}};
  sources_ = Rewriter(redirect(operand.buffer, [&](const Indices& indices) {
    return indices == operand.indices ? load(buffer, at) : load(operand.buffer, indices);
  }))(sources_);
  producers_.push_front(std::move(copy));
}

}  // namespace burnish
