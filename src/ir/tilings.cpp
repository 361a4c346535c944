#include "ir/tilings.h"

#include <algorithm>
#include <set>

#include "target/traffic.h"

namespace burnish {
namespace {

// To find a tile and enter the loops of one of its stages.
constexpr double cycles_to_enter = 60;

double typical(const Index& index) {
  return static_cast<double>(std::max<int64_t>(index.typical(), 1));
}

// One stage's use of one buffer.
struct Use {
  Buffer buffer;
  double bytes;
  bool is_write;
  bool is_passed_on;        // By one stage to another, which finds it in a cache.
  std::vector<bool> moves;  // With each strand.
};

struct Demand {
  double cycles;
  std::vector<Use> uses;
};

std::vector<Demand> find_demands(const Kernel& kernel, const std::vector<Strand>& strands,
                                 const Target& target) {
  const std::vector<Buffer> own = private_buffers(kernel);
  std::set<Buffer> touched;
  std::vector<Demand> demands;
  for (const Stage& stage : kernel.stages) {
    const std::shared_ptr<const Reduction> reduction = reduction_of(stage.writes);
    const double terms = typical(product(extents_of(stage.axes))) *
                         (reduction ? typical(product(extents_of(reduction->axes))) : 1);
    const double lanes = target.lanes(DType::f32);
    Demand demand{static_cast<double>(count_flops({.stages = {stage}})) / lanes / 2 /
                  target.fmas_per_cycle};
    for (const Load& access : accesses_of(stage)) {
      const Buffer& buffer = access.buffer;
      if (std::ranges::count(demand.uses, buffer, &Use::buffer) > 0) continue;
      const double elements = std::min(typical(product(buffer.shape())), terms);
      Use use{buffer, elements * size_bytes(buffer.dtype()),
              std::ranges::count(stage.writes, buffer, &Write::buffer) > 0,
              touched.contains(buffer) || std::ranges::count(own, buffer) > 0};
      for (const Strand& strand : strands)
        use.moves.push_back(any_depends_on(access.indices, strand.links[demands.size()].axis));
      demand.cycles += elements / lanes / target.loads_per_cycle;
      demand.uses.push_back(std::move(use));
    }
    for (const Use& use : demand.uses) touched.insert(use.buffer);
    demands.push_back(std::move(demand));
  }
  return demands;
}

// Those that divide the extent, and round ones where a shorter last tile does no harm.
std::set<int64_t> list_sizes(const Strand& strand, int64_t lanes) {
  const int64_t extent = strand.extent().typical();
  std::set<int64_t> sizes;
  const auto consider = [&](int64_t size) {
    // A register tile is at least two vectors wide.
    const bool fits = !strand.is_blocked || (size % lanes == 0 && size > lanes);
    if (fits && size < extent && mod(strand.extent(), size) == 0) sizes.insert(size);
  };
  for (int64_t size = 1; size <= extent / size; ++size) {
    if (extent % size != 0) continue;
    consider(size);
    consider(extent / size);
  }
  if (sizes.size() <= 2 && !strand.is_blocked && !strand.moves_weights)
    for (int64_t size = 6; size < extent; size *= 2) sizes.insert(size);
  return sizes;
}

// A tile is in one piece, but for its channels: the strands before the one that is cut have size 1.
std::vector<std::vector<int64_t>> list_shapes(const std::vector<Strand>& strands, int64_t lanes) {
  std::vector<std::vector<int64_t>> shapes{std::vector(strands.size(), Tiling::whole)};
  std::vector<int64_t> front = shapes[0];
  for (size_t i = 0; i < strands.size(); ++i) {
    const auto bases = strands[i].is_blocked ? shapes : std::vector<std::vector<int64_t>>{front};
    for (const int64_t size : list_sizes(strands[i], lanes))
      for (const std::vector<int64_t>& base : bases) shapes.emplace_back(base)[i] = size;
    if (!strands[i].is_blocked) front[i] = 1;
  }
  if (!strands.empty() && std::ranges::count(shapes, front) == 0) shapes.push_back(front);
  return shapes;
}

Tiling estimate(const std::vector<int64_t>& sizes, const std::vector<Strand>& strands,
                const std::vector<Demand>& demands, const Target& target) {
  Tiling tiling{sizes, 1, 0, 0};
  // For each stage, the share of each strand that a tile has.
  std::vector shares(demands.size(), std::vector(strands.size(), 1.0));
  for (size_t i = 0; i < strands.size(); ++i) {
    if (sizes[i] == Tiling::whole) continue;
    tiling.tiles *= divide_up(std::max<int64_t>(strands[i].extent().typical(), 1), sizes[i]);
    const std::vector<int64_t> reach = strands[i].reach(sizes[i]);
    for (size_t stage = 0; stage < demands.size(); ++stage)
      shares[stage][i] =
          static_cast<double>(reach[stage]) / typical(strands[i].links[stage].axis.extent());
  }
  const auto bytes_in_tile = [&](const Use& use, size_t stage) {
    double bytes = use.bytes;
    for (size_t i = 0; i < strands.size(); ++i) bytes *= use.moves[i] ? shares[stage][i] : 1;
    return bytes;
  };

  double footprint = 0;
  for (size_t stage = 0; stage < demands.size(); ++stage)
    for (const Use& use : demands[stage].uses)
      if (use.is_write || !use.is_passed_on) footprint += bytes_in_tile(use, stage);

  const auto turns = static_cast<double>(divide_up(tiling.tiles, target.threads));
  for (size_t stage = 0; stage < demands.size(); ++stage) {
    double cycles = demands[stage].cycles;
    for (const double share : shares[stage]) cycles *= share;
    tiling.work_cycles += turns * (cycles + cycles_to_enter);
    for (const Use& use : demands[stage].uses) {
      const double bytes = turns * bytes_in_tile(use, stage);
      const double unavoidable = use.is_passed_on ? 0 : use.bytes / target.threads;
      tiling.traffic_cycles +=
          cycles_to_fetch(std::max(bytes - unavoidable, 0.0), footprint, target);
    }
  }
  return tiling;
}

}  // namespace

std::vector<Tiling> list_tilings(const Kernel& kernel, const std::vector<Strand>& strands,
                                 const Target& target) {
  const std::vector<Demand> demands = find_demands(kernel, strands, target);
  std::vector<Tiling> tilings;
  for (const std::vector<int64_t>& sizes : list_shapes(strands, target.lanes(DType::f32)))
    tilings.push_back(estimate(sizes, strands, demands, target));
  std::ranges::stable_sort(tilings, {}, &Tiling::cycles);
  return tilings;
}

double cycles_apart(const Kernel& kernel, const Target& target) {
  const double threads = target.threads;
  double cycles = 0;
  for (const Demand& demand : find_demands(kernel, {}, target)) {
    double footprint = 0, passed_on = 0;
    for (const Use& use : demand.uses) {
      footprint += use.bytes / threads;
      if (use.is_passed_on) passed_on += use.bytes / threads;
    }
    cycles += demand.cycles / threads + cycles_to_fetch(passed_on, footprint, target);
  }
  return cycles;
}

}  // namespace burnish
