#include "ir/lanes.h"

#include <algorithm>

#include "ir/rewrite.h"

namespace burnish {

bool LanePattern::is_uniform() const {
  return std::ranges::count(offsets, 0) == std::ssize(offsets);
}

bool LanePattern::is_contiguous() const {
  for (int64_t i = 0; i < std::ssize(offsets); ++i)
    if (offsets[i] != i) return false;
  return true;
}

std::vector<int64_t> LanePattern::covering_vectors(size_t lanes) const {
  std::vector<int64_t> sorted = offsets, starts;
  sorted.resize(lanes);
  std::ranges::sort(sorted);
  for (const int64_t offset : sorted)
    if (starts.empty() || offset >= starts.back() + std::ssize(offsets)) starts.push_back(offset);
  return starts;
}

std::optional<LanePattern> lane_pattern(const Index& position, const Var& lane) {
  const int64_t width = lane.bounds().high + 1;
  LanePattern pattern{substitute(position, {{lane, 0}})};
  const Index offset = position - pattern.base;
  const std::optional<Index> stride = stride_of(offset, lane);
  for (int64_t i = 0; i < width; ++i) {
    const Index at = stride ? *stride * i : substitute(offset, {{lane, i}});
    if (!at.is_constant()) return std::nullopt;
    pattern.offsets.push_back(at.constant());
  }
  return pattern;
}

bool is_within_block(const Buffer& buffer, const Indices& indices, const Var& lane) {
  const std::optional<Blocking>& blocking = buffer.layout().blocking;
  const int64_t width = lane.bounds().high + 1;
  if (!blocking || blocking->size % width != 0) return false;
  for (int axis = 0; axis < std::ssize(indices); ++axis) {
    const Index rest = axis == blocking->axis ? indices[axis] - lane : indices[axis];
    if (depends_on(rest, lane) || (axis == blocking->axis && mod(rest, width) != 0)) return false;
  }
  return true;
}

bool is_whole_vector(const Load& access, const Var& lane) {
  const std::optional<LanePattern> pattern =
      lane_pattern(access.buffer.position(access.indices), lane);
  return pattern && pattern->is_contiguous() &&
         mod(pattern->base, std::ssize(pattern->offsets)) == 0;
}

bool depends_on(const Expr& x, const Var& var) {
  bool depends = false;
  for_each_var(x, [&](const Var& other) { depends = depends || other == var; });
  return depends;
}

bool lanes_part(const Expr& x, const Var& lane) {
  bool part = false;
  for_each_node({x}, [&](const Expr& node) {
    if (const auto* found = node.as<Lookup>()) part = part || depends_on(found->position, lane);
    if (const auto* apply = node.as<Apply>(); apply && apply->fn == Fn::guard)
      part = part || depends_on(apply->arguments[0], lane);
  });
  return part;
}

}  // namespace burnish
