// Neighbouring threads write neighbouring vectors of `lanes`. With a reduction, a thread also has
// `rows` of them, one after another along the next axis, where their windows overlap:
//
//   block, thread
//     for each term               unrolled, if they are few
//       unrolled row, vector lane
//         total[row, lane] += ...
//     the writes
#include "schedule/gpu/points.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "schedule/gpu/families.h"
#include "schedule/gpu/totals.h"

namespace burnish::gpu {
namespace {

constexpr int64_t most_unrolled_terms = 49;

struct Spread {
  int64_t threads;
  int64_t lanes;
  int64_t rows = 1;
};

bool divides(int64_t count, const std::vector<Var>& axes, size_t from_last) {
  return count == 1 ||
         (axes.size() > from_last && mod(axes.rbegin()[from_last].extent(), count) == 0);
}

Stmt spread_out(const Stage& stage, const std::vector<Var>& depth, const Spread& spread) {
  const std::vector<Var> axes = in_order_of_writes(stage);
  Shape counts = extents_of(axes);
  if (spread.lanes > 1) counts.back() = floor_div(counts.back(), spread.lanes);
  if (spread.rows > 1) counts.rbegin()[1] = floor_div(counts.rbegin()[1], spread.rows);
  const Var block = Var::axis("block", ceil_div(product(counts), spread.threads)),
            thread = Var::axis("thread", spread.threads),
            point = Var::axis("point", product(counts));

  const auto over_tile = [&](const std::function<Stmt(const Substitution&, const Index&)>& body) {
    return unrolled(spread.rows, [&](const Index& row) {
      return in_lanes(spread.lanes, [&](const Index& lane) {
        Indices at = unflatten(point, counts);
        if (spread.lanes > 1) at.back() = at.back() * spread.lanes + lane;
        if (spread.rows > 1) at.rbegin()[1] = at.rbegin()[1] * spread.rows + row;
        Substitution places;
        for (size_t i = 0; i < axes.size(); ++i) places.emplace(axes[i], at[i]);
        return body(places, row * spread.lanes + lane);
      });
    });
  };
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  std::optional<Totals> totals;
  if (reduction) totals.emplace(*reduction, spread.rows * spread.lanes);
  Stmt body = over_tile([&](const Substitution& places, const Index& which) {
    return make_store(writes_with(stage.writes, places, totals ? totals->values(which) : Exprs()));
  });
  if (totals) {
    Stmt terms = over_tile(
        [&](const Substitution& places, const Index& which) { return totals->add(places, which); });
    const bool are_few = always_at_most(product(extents_of(depth)), most_unrolled_terms) &&
                         to_sizes(extents_of(depth));
    for (auto axis = depth.rbegin(); axis != depth.rend(); ++axis)
      terms = make_for(*axis, are_few ? LoopKind::unrolled : LoopKind::serial, terms);
    body = totals->around(make_block({terms, body}));
  }
  const Index number = block * spread.threads + thread;
  return launch(block, thread,
                make_if(is_less(number, point.extent()), substitute(body, {{point, number}})));
}

Work work_of(const Stage& stage, const Spread& spread) {
  const std::vector<Var> axes = in_order_of_writes(stage);
  const auto points = static_cast<double>(count_points(axes)),
             own = static_cast<double>(spread.lanes * spread.rows);
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  const Exprs values = values_of(stage.writes), sources = reduction ? reduction->sources : values;
  const auto terms = static_cast<double>(reduction ? count_points(reduction->axes) : 1);
  // The first cache serves the overlap of small windows.
  const double fetches =
      terms <= most_unrolled_terms ? std::sqrt(terms) : terms / static_cast<double>(spread.rows);
  const double bytes = axes.empty() ? 0 : count_bytes(sources, axes.back());
  // The lanes share their addresses and tests, and the rows some of their loads.
  return {.blocks = std::ceil(points / own / static_cast<double>(spread.threads)),
          .threads = spread.threads,
          .registers = 48 + 6 * spread.lanes * spread.rows,
          .instructions = 30 + (terms - 1) * (own + std::sqrt(own) * count_instructions(sources)) +
                          own * count_instructions(values),
          .waits = 1 + (terms <= most_unrolled_terms ? terms / 9 : terms / 4),
          .cache_bytes = points * (fetches * bytes + 4.0 * static_cast<double>(values.size()))};
}

// Small work is spread over more threads, which have less to do.
Spread plain_spread(const Stage& stage, const Gpu& gpu) {
  constexpr int64_t least_for_vectors = 1 << 14;
  const std::vector<Var> axes = in_order_of_writes(stage);
  const bool is_light = stage.writes.size() <= 4 && count_points(axes) >= least_for_vectors;
  return {std::min<int64_t>(128, gpu.block_threads), is_light && divides(4, axes, 0) ? 4 : 1};
}

// Has neighbouring threads read neighbouring weights.
Stage with_weights_along(const Var& axis, const Kernel& kernel, std::vector<Packing>& packings) {
  std::map<Buffer, Buffer> packed;
  for (const Load& read : loads_in(reduction_of(kernel.stages[0].writes)->sources)) {
    const auto index = std::ranges::find(read.indices, Index(axis));
    if (index == read.indices.end() || !is_constant(kernel, read.buffer) ||
        step_of(read, axis) == 1 || packed.contains(read.buffer))
      continue;
    const Shape& shape = read.buffer.shape();
    const auto along = static_cast<int>(index - read.indices.begin());
    Layout layout{Indices(shape.size(), 1)};
    Index stride = shape[along];
    for (int i = static_cast<int>(shape.size()); i-- > 0;)
      if (i != along) layout.strides[i] = std::exchange(stride, stride * shape[i]);
    const Buffer copy("packed", read.buffer.dtype(), shape, layout);
    const std::vector<Var> axes = make_axes(shape);
    packings.push_back(
        {copy, {{axes, {{copy, to_indices(axes), load(read.buffer, to_indices(axes))}}}}});
    packed.emplace(read.buffer, copy);
  }
  Rewriter rewriter([&](const Expr& x) -> std::optional<Expr> {
    const auto* read = x.as<Load>();
    if (!read || !packed.contains(read->buffer)) return std::nullopt;
    return load(packed.at(read->buffer), read->indices);
  });
  return {kernel.stages[0].axes, rewrite(kernel.stages[0].writes, rewriter)};
}

Stage as_stencil(const Kernel& kernel, std::vector<Packing>& packings) {
  const std::vector<Var> axes = in_order_of_writes(kernel.stages[0]);
  return axes.empty() ? kernel.stages[0] : with_weights_along(axes.back(), kernel, packings);
}

}  // namespace

Stmt launch_points(const Stage& stage, const Gpu& gpu) {
  return spread_out(stage, {}, plain_spread(stage, gpu));
}

double estimate_points(const Stage& stage, const Gpu& gpu) {
  return estimate(work_of(stage, plain_spread(stage, gpu)), gpu);
}

std::vector<Choice> list_elementwise(const Kernel& kernel, const Target& target) {
  if (reduction_of(kernel.stages[0].writes)) return {};
  return {{{}, estimate_points(kernel.stages[0], *target.gpu)}};
}

ScheduledLoops apply_elementwise(const Kernel& kernel, const Knobs& /*knobs*/,
                                 const Target& target) {
  return {launch_points(kernel.stages[0], *target.gpu)};
}

std::vector<Choice> list_stencils(const Kernel& kernel, const Target& target) {
  if (!reduction_of(kernel.stages[0].writes)) return {};
  std::vector<Packing> packings;
  const Stage stage = as_stencil(kernel, packings);
  const std::vector<Var> axes = in_order_of_writes(stage);
  std::vector<Choice> choices;
  for (const int64_t lanes : {1, 2, 4}) {
    for (const int64_t rows : {1, 2, 4, 7}) {
      if (!divides(lanes, axes, 0) || !divides(rows, axes, 1) || lanes * rows > 16) continue;
      for (const int64_t threads : {32, 64, 128, 256})
        if (const Work work = work_of(stage, {threads, lanes, rows});
            is_within_limits(work, *target.gpu))
          choices.push_back({{{"threads", threads}, {"lanes", lanes}, {"thread_rows", rows}},
                             estimate(work, *target.gpu)});
    }
  }
  return choices;
}

ScheduledLoops apply_stencil(const Kernel& kernel, const Knobs& knobs, const Target& /*target*/) {
  ScheduledLoops loops;
  const Stage stage = as_stencil(kernel, loops.packings);
  loops.body = spread_out(stage, in_order_of_reads(*reduction_of(kernel.stages[0].writes), kernel),
                          {knobs.at("threads"), knobs.at("lanes"), knobs.at("thread_rows")});
  return loops;
}

}  // namespace burnish::gpu
