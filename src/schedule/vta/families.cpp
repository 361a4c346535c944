#include "schedule/vta/families.h"

#include <algorithm>
#include <cmath>

#include "schedule/vta/tiles.h"
#include "target/traffic.h"
#include "target/vta/vta.h"

namespace burnish::vta {
namespace {

// A schedule that is estimated at this many times the best is not worth listing.
constexpr double hopeless_ratio = 2.5;

// Sizes that cut `whole` into nearly equal pieces: its divisors, and others if they are
// `sparseness` times smaller than the last.
std::vector<int64_t> piece_sizes(int64_t whole, double sparseness) {
  std::vector<int64_t> sizes{whole};
  for (int64_t size = whole - 1; size >= 1; --size) {
    const bool is_even = divide_up(whole, divide_up(whole, size)) == size;
    if (whole % size == 0 ||
        (is_even && static_cast<double>(size) * sparseness <= static_cast<double>(sizes.back())))
      sizes.push_back(size);
  }
  return sizes;
}

template <class Visit>
void for_each_shape(const Structure& kernel, const Visit& visit) {
  const std::vector<int64_t> all_rows = piece_sizes(kernel.axes[0].places, 1.25),
                             all_columns = piece_sizes(kernel.axes[1].places, 1.9),
                             all_channels = piece_sizes(kernel.blocks_out(), 1.25),
                             depths = piece_sizes(kernel.blocks_in(), 1.9);
  for (const int64_t rows : all_rows)
    for (const int64_t columns : all_columns)
      for (const int64_t channels : all_channels)
        for (const int64_t depth : depths) visit(Tiles{rows, columns, channels, depth, 1, false});
}

std::vector<Choice> list_tiles(const Kernel& written, const Target& target) {
  const Config& config = target.vta->config;
  const std::optional<Structure> kernel = find_structure(written, config);
  if (!kernel) return {};

  std::vector<std::pair<double, Tiles>> all;
  double least = INFINITY;
  for_each_shape(*kernel, [&](Tiles tiles) {
    const int64_t groups = divide_up(kernel->blocks_out(), tiles.channels),
                  patches = kernel->batches() * divide_up(kernel->axes[0].places, tiles.rows) *
                            divide_up(kernel->axes[1].places, tiles.columns);
    const int64_t most_threads = std::min<int64_t>(target.vta->virtual_threads, groups * patches);
    for (; tiles.threads <= most_threads && fits(*kernel, tiles, config); ++tiles.threads) {
      for (const bool keeps_image : {false, true}) {
        if (keeps_image && (groups == 1 || patches == 1 || !kernel->weights)) continue;
        tiles.keeps_image = keeps_image;
        least =
            std::min(least, all.emplace_back(estimate_cycles(*kernel, tiles, config), tiles).first);
      }
    }
  });

  // A choice counts the cycles of a nominal clock.
  const double slowness = cycles_per_second / (1e6 * config.hw_freq);
  std::vector<Choice> choices;
  for (const auto& [cycles, tiles] : all)
    if (cycles <= hopeless_ratio * least)
      choices.push_back({{{"rows", tiles.rows},
                          {"columns", tiles.columns},
                          {"channels", tiles.channels},
                          {"depth", tiles.depth},
                          {"threads", tiles.threads},
                          {"keeps_image", tiles.keeps_image ? 1 : 0}},
                         cycles * slowness});
  return choices;
}

ScheduledLoops apply_tiles(const Kernel& kernel, const Knobs& knobs, const Target& target) {
  return {write_loops(find_structure(kernel, target.vta->config).value(),
                      {knobs.at("rows"), knobs.at("columns"), knobs.at("channels"),
                       knobs.at("depth"), knobs.at("threads"), knobs.at("keeps_image") != 0})};
}

constexpr std::array all_families{Family{.name = "vta-tiles",
                                         .version = 1,
                                         .list = list_tiles,
                                         .apply = apply_tiles,
                                         .is_offloaded = true}};

}  // namespace

std::span<const Family> families() { return all_families; }

}  // namespace burnish::vta
