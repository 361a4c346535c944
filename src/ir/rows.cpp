#include "ir/rows.h"

#include <algorithm>

#include "ir/strands.h"

namespace burnish {
namespace {

// A longer one is worth more than one block of a GPU.
constexpr int64_t most_row_elements = 1 << 15;

bool reads_neighbours(const Reduction& reduction) {
  return std::ranges::any_of(loads_in(reduction.sources), [&](const Load& read) {
    return std::ranges::any_of(reduction.axes, [&](const Var& axis) {
      return stride_of(read.buffer.position(read.indices), axis) == Index(1);
    });
  });
}

bool is_within_row(const Stage& stage, const std::vector<Var>& row) {
  Index points = 1;
  for (const Var& axis : stage.axes)
    if (std::ranges::count(row, axis) == 0) points = points * axis.extent();
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
  if (!reduction) return points.typical() <= most_row_elements;
  return points == 1 && reads_neighbours(*reduction) &&
         product(extents_of(reduction->axes)).typical() <= most_row_elements;
}

}  // namespace

std::optional<Rows> find_rows(const Kernel& kernel) {
  Rows rows{std::vector<std::vector<Var>>(kernel.stages.size())};
  for (const Strand& strand : find_strands(kernel)) {
    const auto is_plain = [&](const Strand::Link& link) {
      return link.stride == 1 && link.first == 0 && link.last == 0 &&
             link.axis.extent() == strand.extent();
    };
    if (!std::ranges::all_of(strand.links, is_plain)) continue;
    for (size_t i = 0; i < strand.links.size(); ++i) rows.axes[i].push_back(strand.links[i].axis);
  }
  for (size_t i = 0; i < kernel.stages.size(); ++i) {
    if (!is_within_row(kernel.stages[i], rows.axes[i])) return std::nullopt;
    for (const Write& write : kernel.stages[i].writes) {
      if (std::ranges::count(kernel.outputs, write.buffer) > 0) continue;
      Shape shape = write.buffer.shape();
      for (size_t axis = 0; axis < shape.size(); ++axis)
        if (std::ranges::count(rows.axes[i], write.indices[axis].as_var()) > 0) shape[axis] = 1;
      if (!to_sizes(shape)) return std::nullopt;
      const Buffer part("row", write.buffer.dtype(), shape);
      rows.bytes += round_up(part.span_bytes(), 16).constant();
      rows.parts.emplace(write.buffer, part);
    }
  }
  return rows;
}

}  // namespace burnish
