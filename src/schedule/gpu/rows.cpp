// A block runs every stage for one row, and what the stages pass on lies in shared memory.
#include "ir/rows.h"

#include <algorithm>
#include <cmath>

#include "ir/strands.h"
#include "schedule/gpu/cost.h"
#include "schedule/gpu/families.h"
#include "schedule/gpu/totals.h"

namespace burnish::gpu {
namespace {

Writes within_row(const Writes& writes, const Rows& rows) {
  const auto in_part = [&](Load access) {
    const auto part = rows.parts.find(access.buffer);
    if (part == rows.parts.end()) return access;
    for (size_t axis = 0; axis < access.indices.size(); ++axis)
      if (part->second.shape()[axis] == 1) access.indices[axis] = 0;
    return Load{part->second, access.indices};
  };
  Rewriter rewriter([&](const Expr& x) -> std::optional<Expr> {
    const auto* read = x.as<Load>();
    if (!read || !rows.parts.contains(read->buffer)) return std::nullopt;
    const auto [buffer, indices] = in_part(*read);
    return load(buffer, indices);
  });
  Writes result = rewrite(writes, rewriter);
  for (Write& write : result) {
    const auto [buffer, indices] = in_part({write.buffer, write.indices});
    write.buffer = buffer;
    write.indices = indices;
  }
  return result;
}

// Those that the threads of a block share out.
std::vector<Var> axes_along_row(const Kernel& kernel, const Rows& rows, size_t number) {
  const Stage& stage = kernel.stages[number];
  if (const auto reduction = reduction_of(stage.writes))
    return in_order_of_reads(*reduction, kernel);
  std::vector<Var> axes = in_order_of_writes(stage);
  std::erase_if(axes,
                [&](const Var& axis) { return std::ranges::count(rows.axes[number], axis) > 0; });
  return axes;
}

}  // namespace

std::vector<Choice> list_rows(const Kernel& kernel, const Target& target) {
  const std::optional<Rows> rows = find_rows(kernel);
  std::vector<Choice> choices;
  for (int64_t threads = 32; rows && threads <= 512; threads *= 2) {
    Work work{.blocks = static_cast<double>(count_points(rows->axes[0])),
              .threads = threads,
              .shared_bytes = rows->bytes,
              .registers = 64};
    for (size_t i = 0; i < kernel.stages.size(); ++i) {
      const auto points = static_cast<double>(count_points(axes_along_row(kernel, *rows, i)));
      const double turns = std::ceil(points / static_cast<double>(threads));
      work.instructions += turns * count_instructions(values_of(kernel.stages[i].writes));
      work.waits += turns / 8;
      work.cache_bytes += 4 * work.blocks * points;
      if (const auto reduction = reduction_of(kernel.stages[i].writes)) {
        work.instructions += 20 * std::log2(threads);
        work.shared_bytes =
            std::max(work.shared_bytes,
                     rows->bytes + threads * folding_bytes(*reduction, {1, threads}, *target.gpu));
      }
    }
    if (is_within_limits(work, *target.gpu))
      choices.push_back({{{"threads", threads}}, estimate(work, *target.gpu)});
  }
  return choices;
}

ScheduledLoops apply_rows(const Kernel& kernel, const Knobs& knobs, const Target& /*target*/) {
  const Rows rows = find_rows(kernel).value();
  const int64_t threads = knobs.at("threads");
  const Var block = Var::axis("row", product(extents_of(rows.axes[0]))),
            thread = Var::axis("thread", threads);
  std::vector<Stmt> steps;
  for (size_t i = 0; i < kernel.stages.size(); ++i) {
    if (i > 0) steps.push_back(barrier());
    const Writes writes = within_row(kernel.stages[i].writes, rows);
    const Substitution row = point_of(rows.axes[i], block);
    const std::vector<Var> axes = axes_along_row(kernel, rows, i);
    const auto along_row = [&](const std::function<Stmt(const Substitution&)>& body) {
      return in_turns(product(extents_of(axes)), thread, threads,
                      [&](const Index& point) { return body(point_of(axes, point, row)); });
    };
    const std::shared_ptr<const Reduction> reduction = reduction_of(writes);
    if (!reduction) {
      steps.push_back(along_row(
          [&](const Substitution& at) { return make_store(writes_with(writes, at, {})); }));
      continue;
    }
    const Totals totals(*reduction);
    steps.push_back(totals.around(make_block(
        {along_row([&](const Substitution& at) { return totals.add(at); }),
         fold_partners(reduction->reducer, totals.places(), thread, {1, threads}),
         make_if(is_equal(thread, 0), make_store(writes_with(writes, row, totals.values())))})));
  }
  std::vector<Buffer> parts;
  for (const Buffer& buffer : private_buffers(kernel)) parts.push_back(rows.parts.at(buffer));
  return {launch(block, thread, with_buffers(parts, Storage::shared, make_block(steps)))};
}

}  // namespace burnish::gpu
