#include "schedule/cpu/access.h"

#include <algorithm>

#include "ir/lanes.h"
#include "target/traffic.h"

namespace burnish::cpu {
namespace {

Index position_of(const Load& access) { return access.buffer.position(access.indices); }

std::vector<Load> all_accesses(const Nest& nest) {
  std::vector<Load> accesses = written_places(nest);
  for (const Load& read : nest.reduced_loads()) accesses.push_back(read);
  for (const Load& read : nest.other_loads()) accesses.push_back(read);
  return accesses;
}

double operation_cost(const Exprs& values) {
  double cost = 0;
  for_each_node(values, [&](const Expr& x) {
    const auto* apply = x.as<Apply>();
    if (!apply) return;
    cost +=
        is_transcendental(apply->fn) ? 20 : (apply->fn == Fn::div || apply->fn == Fn::sqrt ? 8 : 1);
  });
  return cost;
}

// Where the lanes of a lookup differ, its loads are gathers, though their indices do not show it.
double lookup_cost(const Exprs& values, const Var& loop, int64_t lanes) {
  double cost = 0;
  for_each_node(values, [&](const Expr& x) {
    const auto* found = x.as<Lookup>();
    if (!found) return;
    bool varies = false;
    for_each_node({found->position}, [&](const Expr& part) {
      if (const auto* read = part.as<Load>()) varies = varies || moves(*read, loop);
      if (const auto* value = part.as<IndexValue>())
        varies = varies || depends_on(value->index, loop);
    });
    if (varies) cost += 2.0 * static_cast<double>(lanes);
  });
  return cost;
}

}  // namespace

int64_t typical_extent(const Nest& nest, const Var& loop) {
  return std::max<int64_t>(nest.extent(loop).typical(), 1);
}

int64_t typical_extent(const Nest& nest, const std::vector<Var>& loops) {
  int64_t iterations = 1;
  for (const Var& loop : loops) iterations *= typical_extent(nest, loop);
  return iterations;
}

std::vector<Load> written_places(const Nest& nest) {
  std::vector<Load> places;
  for (const Write& write : nest.writes()) places.push_back({write.buffer, write.indices});
  return places;
}

bool moves(const Load& access, const Var& loop) { return depends_on(position_of(access), loop); }

int64_t typical_stride(const Load& access, const Var& loop) {
  const Index position = position_of(access);
  const std::optional<Blocking>& blocking = access.buffer.layout().blocking;
  const int64_t step = blocking && !stride_of(position, loop) ? blocking->size : 1;
  return std::abs(substitute(position, {{loop, step}}).typical() - position.typical());
}

double vector_cost(const Load& access, const Var& loop, int64_t lanes) {
  const Var lane = Var::axis("lane", lanes),
            vector = Var::axis("vector", ceil_div(loop.extent(), lanes));
  const std::optional<LanePattern> pattern =
      lane_pattern(substitute(position_of(access), {{loop, vector * lanes + lane}}), lane);
  if (!pattern) return 2.0 * static_cast<double>(lanes);
  if (pattern->is_uniform() || pattern->is_contiguous()) return 1;
  return 2.0 * static_cast<double>(
                   std::min<int64_t>(std::ssize(pattern->covering_vectors(lanes)), lanes * 3 / 4));
}

bool is_packable(const Kernel& kernel, const Nest& nest, const Load& read) {
  if (!is_constant(kernel, read.buffer)) return false;
  // The copy must be no larger than the constant, so each axis is one loop of a fixed extent.
  const auto is_plain = [&](const Index& index) {
    const std::optional<Var> loop = index.as_var();
    return index.is_constant() || (loop && nest.has(*loop) && nest.extent(*loop).is_constant());
  };
  return std::ranges::all_of(read.indices, is_plain) &&
         std::ranges::count(nest.reduced_loads(), read.buffer, &Load::buffer) == 1;
}

std::vector<Load> packable_along(const Kernel& kernel, const Nest& nest, const Var& loop) {
  std::vector<Load> loads = nest.reduced_loads();
  std::erase_if(loads, [&](const Load& read) {
    return !is_packable(kernel, nest, read) || !moves(read, loop);
  });
  return loads;
}

double epilogue_cost(const Nest& nest, const Var& vector_loop, int64_t lanes) {
  const Exprs values = values_of(nest.writes());
  double cost = operation_cost(values) + lookup_cost(values, vector_loop, lanes);
  for (const Load& read : nest.other_loads()) cost += vector_cost(read, vector_loop, lanes);
  for (const Load& place : written_places(nest))
    cost += vector_cost(place, vector_loop, lanes) > 1 ? 2.0 * static_cast<double>(lanes) : 1;
  return cost;
}

VectorLoop choose_vector_loop(const Kernel& kernel, const Nest& nest, const std::vector<Var>& loops,
                              int64_t lanes) {
  const std::vector<Var> reduction = nest.reduction_loops();
  const auto points = static_cast<double>(typical_extent(nest, nest.spatial_loops()));
  const auto terms = static_cast<double>(typical_extent(nest, reduction));
  std::optional<VectorLoop> best;
  for (const Var& loop : loops) {
    double each_term = 0;
    for (const Load& read : nest.reduced_loads())
      each_term += is_packable(kernel, nest, read) ? 1 : vector_cost(read, loop, lanes);
    const int64_t extent = typical_extent(nest, loop), vectors = divide_up(extent, lanes);
    const double share = static_cast<double>(vectors) / static_cast<double>(extent);
    const double epilogue = epilogue_cost(nest, loop, lanes);
    constexpr double folding_lanes = 12;
    const bool reduces = std::ranges::count(reduction, loop) > 0;
    const double cost = points * (share * terms * each_term +
                                  (reduces ? folding_lanes + epilogue : share * epilogue));
    if (!best || cost <= best->cost) best = {loop, cost};
  }
  return best.value();
}

std::vector<Var> merge_contiguous(Nest& nest, const std::vector<Var>& loops) {
  std::vector<Var> merged;
  for (const Var& inner : loops) {
    const auto continues = [&](const Load& access) {
      const Index position = position_of(access);
      const std::optional<Index> step = stride_of(position, inner),
                                 leap = stride_of(position, merged.back());
      return step && leap && *leap == *step * nest.extent(inner);
    };
    // A guard or a lookup would have to divide to get the old indices back.
    const auto is_used_as_value = [&](const Var& loop) {
      bool found = false;
      for_each_node(nest.values(), [&](const Expr& x) {
        if (const auto* value = x.as<IndexValue>()) found = found || depends_on(value->index, loop);
      });
      return found;
    };
    if (!merged.empty() && nest.extent(inner) != 1 && nest.extent(merged.back()) != 1 &&
        std::ranges::all_of(all_accesses(nest), continues) && !is_used_as_value(inner) &&
        !is_used_as_value(merged.back()))
      merged.back() = nest.fuse({merged.back(), inner});
    else
      merged.push_back(inner);
  }
  return merged;
}

std::vector<Var> in_memory_order(const Nest& nest, std::vector<Var> loops, const Load& access) {
  std::ranges::stable_sort(loops, std::greater{}, [&](const Var& loop) {
    return nest.extent(loop) == 1 ? Interval::unbounded : typical_stride(access, loop);
  });
  return loops;
}

}  // namespace burnish::cpu
