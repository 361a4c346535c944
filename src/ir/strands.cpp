#include "ir/strands.h"

#include <algorithm>

namespace burnish {
namespace {

using Link = Strand::Link;

bool is_among(const auto& range, const auto& item) { return std::ranges::count(range, item) > 0; }

bool moves(const Load& access, const Var& axis) { return any_depends_on(access.indices, axis); }

// How `read`, in a stage that has `axis`, follows the axes of the stage that made `write`.
std::optional<Link> follow(const Load& read, const Var& axis, const Stage& reader,
                           const Write& write) {
  const auto is_moved = [&](const Index& index) { return depends_on(index, axis); };
  if (std::ranges::count_if(read.indices, is_moved) != 1) return std::nullopt;
  const auto index = std::ranges::find_if(read.indices, is_moved);
  const std::optional<Var> own = write.indices[index - read.indices.begin()].as_var();
  const std::optional<Index> stride = stride_of(*index, axis);
  if (!own || !stride || !stride->is_constant() || stride->constant() < 1) return std::nullopt;

  const Index taps = *index - *stride * axis;
  const std::shared_ptr<const Reduction> reduction = reduction_of(reader.writes);
  bool is_window = true;
  for_each_var(taps, [&](const Var& var) {
    is_window =
        is_window && reduction && is_among(reduction->axes, var) && var.extent().is_constant();
  });
  if (!is_window) return std::nullopt;
  return Link{*own, stride->constant(), taps.bounds().low, taps.bounds().high};
}

// Adds the link of stage `number` in front of those of the later stages.
bool extend(Strand& strand, const Kernel& kernel, size_t number) {
  std::optional<Link> found;
  bool is_aligned = true;  // The stages from the next to the reader have the same tiles.
  for (size_t later = 0; later < strand.links.size(); ++later) {
    const Stage& reader = kernel.stages[number + 1 + later];
    for (const Load& read : loads_in(values_of(reader.writes))) {
      const Writes& writes = kernel.stages[number].writes;
      const auto write = std::ranges::find(writes, read.buffer, &Write::buffer);
      if (write == writes.end()) continue;
      const std::optional<Link> link = follow(read, strand.links[later].axis, reader, *write);
      if (!link || !is_aligned) return false;
      if (!found) found = link;
      if (found->axis != link->axis || found->stride != link->stride) return false;
      found->first = std::min(found->first, link->first);
      found->last = std::max(found->last, link->last);
    }
    is_aligned = is_aligned && strand.is_exact(later) && strand.links[later].stride == 1;
  }
  if (found) strand.links.insert(strand.links.begin(), *found);
  return found.has_value();
}

// Fills in the strand's flags, and says whether its tiles would work.
bool examine(Strand& strand, const Kernel& kernel) {
  bool is_exact = true;  // From the stage at hand to the last.
  for (size_t number = kernel.stages.size(); number-- > 0;) {
    const Stage& stage = kernel.stages[number];
    const Var& axis = strand.links[number].axis;
    is_exact = is_exact && strand.is_exact(number);
    if (!is_exact && !axis.extent().is_constant()) return false;
    for (const Write& write : stage.writes) {
      const bool is_output = is_among(kernel.outputs, write.buffer);
      if (is_output ? !is_exact : !is_among(write.indices, Index(axis))) return false;
    }
    for (const Load& access : accesses_of(stage))
      if (const std::optional<Blocking>& blocking = access.buffer.layout().blocking)
        strand.is_blocked |= depends_on(access.indices[blocking->axis], axis);
    const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
    for (const Load& read : reduction ? loads_in(reduction->sources) : std::vector<Load>()) {
      for (const Index& index : read.indices)
        if (!stride_of(index, axis)) return false;
      strand.moves_weights |= is_constant(kernel, read.buffer) && moves(read, axis);
    }
  }
  if (strand.moves_weights && !strand.extent().is_constant()) return false;
  return is_exact || !strand.is_blocked;
}

}  // namespace

bool Strand::is_exact(size_t stage) const {
  if (stage + 1 == links.size()) return true;
  const auto& [axis, stride, first, last] = links[stage];
  return first == 0 && last == stride - 1 &&
         axis.extent() == stride * links[stage + 1].axis.extent();
}

std::vector<int64_t> Strand::reach(int64_t size) const {
  std::vector<int64_t> sizes(links.size(), size);
  for (size_t stage = links.size() - 1; stage-- > 0;) {
    const auto& [axis, stride, first, last] = links[stage];
    sizes[stage] =
        std::min(stride * (sizes[stage + 1] - 1) + last - first + 1, axis.extent().bounds().high);
  }
  return sizes;
}

std::vector<Strand> find_strands(const Kernel& kernel) {
  std::vector<Strand> strands;
  for (const Var& axis : kernel.stages.back().axes) {
    Strand strand{{{axis}}};
    bool holds = axis.extent() != 1;
    for (size_t number = kernel.stages.size() - 1; holds && number-- > 0;)
      holds = extend(strand, kernel, number);
    if (holds && examine(strand, kernel)) strands.push_back(std::move(strand));
  }
  std::ranges::stable_sort(strands, {}, &Strand::is_blocked);
  return strands;
}

std::vector<Buffer> private_buffers(const Kernel& kernel) {
  std::vector<Buffer> buffers;
  for (const Stage& stage : kernel.stages)
    for (const Write& write : stage.writes)
      if (!is_among(kernel.outputs, write.buffer) && !is_among(buffers, write.buffer))
        buffers.push_back(write.buffer);
  return buffers;
}

std::vector<Load> accesses_of(const Stage& stage) {
  std::vector<Load> accesses = loads_in(values_of(stage.writes));
  for (const Write& write : stage.writes) accesses.push_back({write.buffer, write.indices});
  return accesses;
}

}  // namespace burnish
