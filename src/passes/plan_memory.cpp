// Regions are placed largest first, each in the lowest gap that is free for its whole life, at the
// typical sizes. That placement only fixes which region lies above which. The real offsets are
// expressions that keep this order, so the plan holds at every size.
#include "passes/plan_memory.h"

#include <algorithm>
#include <map>

namespace burnish {
namespace {

constexpr int64_t alignment_bytes = 64;

struct Region {
  ValueId owner;
  Index bytes;
  size_t first_use;
  size_t last_use;
  int64_t typical_start = 0;
  Index start;

  int64_t typical_end() const { return typical_start + bytes.typical(); }
  bool lives_with(const Region& other) const {
    return first_use <= other.last_use && other.first_use <= last_use;
  }
};

std::vector<Region> find_regions(const PlacedGraph& placed,
                                 const std::vector<FusedKernel>& kernels) {
  const Graph& graph = placed.graph;
  std::vector<Region> regions;
  std::map<ValueId, size_t> numbers;
  for (size_t step = 0; step < kernels.size(); ++step) {
    for (const auto* places : {&kernels[step].inputs, &kernels[step].outputs}) {
      for (const auto& [owner, offset] : *places) {
        if (!graph.producer(owner) || is_output(graph, owner)) continue;
        const auto [entry, is_new] = numbers.try_emplace(owner, regions.size());
        if (is_new)
          regions.push_back(
              {owner, round_up(placed.placements[owner].frame_bytes, alignment_bytes), step, step});
        regions[entry->second].last_use = step;
      }
    }
  }
  return regions;
}

// Leaves the regions in order of address.
void pack_at_typical_sizes(std::vector<Region>& regions) {
  std::ranges::stable_sort(regions, std::greater{},
                           [](const Region& region) { return region.bytes.typical(); });
  for (auto next = regions.begin(); next != regions.end(); ++next) {
    for (const Region& other : std::span(regions.begin(), next)) {
      if (!other.lives_with(*next)) continue;
      if (next->typical_end() <= other.typical_start) break;
      next->typical_start = std::max(next->typical_start, other.typical_end());
    }
    const auto place = std::ranges::upper_bound(regions.begin(), next, next->typical_start, {},
                                                &Region::typical_start);
    std::rotate(place, next, next + 1);
  }
}

using Offsets = std::vector<std::pair<Var, Index>>;

// Naming each symbolic offset keeps the expressions that build on it small.
Index named(const Index& offset, Offsets& offsets) {
  if (offset.is_constant() || offset.as_var()) return offset;
  const Var var = Var::unknown("offset", {.low = 0}, offset.typical());
  offsets.emplace_back(var, offset);
  return var;
}

// Returns the size of the arena.
Index stack_regions(std::vector<Region>& regions, Offsets& offsets) {
  Index top = 0;
  for (auto next = regions.begin(); next != regions.end(); ++next) {
    for (const Region& below : std::span(regions.begin(), next))
      if (below.lives_with(*next))
        next->start = named(max(next->start, below.start + below.bytes), offsets);
    top = named(max(top, next->start + next->bytes), offsets);
  }
  return top;
}

std::vector<Buffer> bind_ports(const Graph& graph, const std::vector<Port>& ports,
                               std::map<ValueId, Address>& homes) {
  std::vector<Buffer> buffers;
  for (const auto& [name, value] : ports) {
    buffers.emplace_back(name, graph.type(value).dtype, graph.type(value).shape);
    homes.emplace(value, Address{buffers.back(), 0});
  }
  return buffers;
}

}  // namespace

Plan plan_memory(const PlacedGraph& placed, const std::vector<FusedKernel>& kernels) {
  const Graph& graph = placed.graph;
  std::vector<Region> regions = find_regions(placed, kernels);
  pack_at_typical_sizes(regions);
  Offsets offsets;
  const Buffer arena("arena", DType::u8, {stack_regions(regions, offsets)});

  std::map<ValueId, Address> homes;
  for (const Region& region : regions) homes.emplace(region.owner, Address{arena, region.start});
  Plan plan{.symbols = graph.symbols(),
            .requirements = graph.requirements(),
            .inputs = bind_ports(graph, graph.inputs(), homes),
            .outputs = bind_ports(graph, graph.outputs(), homes),
            .arena = arena,
            .offsets = std::move(offsets)};

  const auto address = [&](const ValuePlace& place) {
    const Address& home = homes.at(place.owner);
    return Address{home.buffer, home.offset_bytes + place.offset_bytes};
  };
  for (const FusedKernel& fused : kernels) {
    PlannedKernel planned{fused.name, fused.description, fused.kernel};
    for (const ValuePlace& place : fused.inputs) {
      if (const Tensor* tensor = graph.constant(place.owner))
        planned.inputs.emplace_back(*tensor);
      else
        planned.inputs.emplace_back(address(place));
    }
    for (const ValuePlace& place : fused.outputs) planned.outputs.push_back(address(place));
    plan.kernels.push_back(std::move(planned));
  }
  return plan;
}

}  // namespace burnish
