#include "schedule/vta/tiles.h"

#include <algorithm>
#include <cmath>

#include "runtime/vta/isa.h"
#include "target/traffic.h"

namespace burnish::vta {
namespace {

// Of one block of channels.
int64_t image_entries(const Structure& kernel, const Tiles& tiles) {
  return rows_read(kernel, tiles.rows) * kernel.axes[1].reach(tiles.columns);
}

double pieces(int64_t whole, int64_t piece) { return static_cast<double>(divide_up(whole, piece)); }

// Work comes in lumps, so a module that is nearly the busiest holds the others up at times.
double soft_max(std::initializer_list<double> all) {
  constexpr double sharpness = 10;
  double sum = 0;
  for (const double cycles : all) sum += std::pow(cycles, sharpness);
  return std::pow(sum, 1 / sharpness);
}

// The cycles that one module spends on the whole kernel.
struct Work {
  void transfer(double count, double entries, Memory memory, const Config& config) {
    const double moving = entries * config.beats(memory);
    beats += moving;
    cycles += moving + count * (config.dram_latency + 3);
  }

  double cycles = 0;
  double beats = 0;  // Those in which it has the DRAM port.
};

}  // namespace

bool joins_result_rows(const Structure& kernel, const Tiles& tiles) {
  const auto& [down, across] = kernel.axes;
  return (tiles.columns == across.places || down.places == 1) &&
         down.places * across.places <= most_size;
}

bool joins_image_rows(const Structure& kernel, const Tiles& tiles) {
  const auto& [down, across] = kernel.axes;
  const bool has_whole_rows = across.reach(tiles.columns) == across.size && row_step(kernel) == 1;
  return !down.is_padded() && !across.is_padded() && (has_whole_rows || down.size == 1) &&
         down.size * across.size <= most_size;
}

bool fits(const Structure& kernel, const Tiles& tiles, const Config& config) {
  const auto& [down, across] = kernel.axes;
  const auto holds = [&](Memory memory, int64_t entries) {
    return tiles.threads * entries <= config.depth(memory) && entries <= most_size;
  };
  const auto is_transferable = [](const Structure::Axis& axis) {
    const int64_t after = axis.reach(axis.places) - axis.before - axis.size;
    return std::max(axis.before, after) <= std::min<int64_t>(most_pad, axis.reach(int64_t{1}) - 1);
  };
  const int64_t image = image_entries(kernel, tiles), places = tiles.rows * tiles.columns;
  const int64_t accumulators = places * (kernel.shortcuts() > 0 ? 2 : 1) + kernel.table_width() +
                               (kernel.weights ? 0 : image);
  // The two longest loops of an instruction are its own, and the others are micro-ops.
  std::array loops{tiles.rows, tiles.columns, tiles.channels, tiles.depth, down.taps, across.taps};
  std::ranges::sort(loops);
  return holds(Memory::acc, tiles.channels * accumulators) &&
         (!kernel.weights || (holds(Memory::inp, tiles.depth * image) &&
                              holds(Memory::wgt, tiles.channels * tiles.depth * kernel.taps()))) &&
         loops[0] * loops[1] * loops[2] * loops[3] <= config.depth(Memory::uop) &&
         loops[5] <= most_count && is_transferable(down) && is_transferable(across) &&
         (rows_read(kernel, tiles.rows) == 1 ||
          std::max(across.size * row_step(kernel), across.places) <= most_size) &&
         (tiles.channels == 1 || kernel.blocks_in() * kernel.taps() <= most_size);
}

double estimate_cycles(const Structure& kernel, const Tiles& tiles, const Config& config) {
  const auto& [down, across] = kernel.axes;
  const double patches = real(kernel.batches()) * pieces(down.places, tiles.rows) *
                         pieces(across.places, tiles.columns),
               groups = pieces(kernel.blocks_out(), tiles.channels), count = patches * groups,
               chunks = pieces(kernel.blocks_in(), tiles.depth), threads = real(tiles.threads);
  const double totals = real(kernel.batches() * kernel.blocks_out() * down.places * across.places);
  const double image = real(image_entries(kernel, tiles));
  const double result_transfers =
      joins_result_rows(kernel, tiles) ? count : patches * real(kernel.blocks_out());
  const bool joins_image = joins_image_rows(kernel, tiles);

  // What a thread's last tile has left in a scratchpad is not loaded again.
  const double new_channels = !tiles.keeps_image                ? std::min(count, groups * threads)
                              : std::fmod(threads, groups) == 0 ? threads
                                                                : count;
  const double new_places = tiles.keeps_image                  ? std::min(count, patches * threads)
                            : std::fmod(threads, patches) == 0 ? threads
                                                               : count;
  Work load, compute, store;
  if (kernel.weights) {
    const double images = chunks == 1 ? new_places : count,
                 filters = chunks == 1 ? new_channels : count, blocks = real(kernel.blocks_in());
    load.transfer(images * (joins_image ? chunks : blocks), images * blocks * image, Memory::inp,
                  config);
    load.transfer(filters * chunks,
                  filters * blocks * real(kernel.blocks_out() * kernel.taps()) / groups,
                  Memory::wgt, config);
  } else {
    const double planes = patches * real(kernel.blocks_out());
    compute.transfer(joins_image ? count : planes, planes * image, Memory::acc8, config);
  }
  if (kernel.table)
    compute.transfer(new_channels, new_channels * real(tiles.channels * kernel.table_width()),
                     Memory::acc, config);
  const double shortcuts = real(kernel.shortcuts());
  compute.transfer(shortcuts * result_transfers, shortcuts * totals, Memory::acc8, config);
  compute.cycles +=
      totals *
      (real(1 + kernel.blocks_in() * kernel.taps() + std::ssize(kernel.steps)) + shortcuts);
  store.transfer(result_transfers, totals, Memory::out, config);

  // Nothing hides the first load or the last store, nor the loads of a tile that runs alone.
  const double in_turn = load.cycles + compute.cycles + store.cycles;
  const double lone_loads = std::fmod(count, threads) == 1 ? chunks : 1;
  const double ends = (load.cycles / chunks * lone_loads + store.cycles) / count;
  // The load module is the last to get the port.
  const double busiest = soft_max({load.cycles + compute.beats + store.beats, compute.cycles,
                                   store.cycles, in_turn * std::ceil(count / threads) / count});
  return config.dram_latency + std::min(in_turn, ends + busiest);
}

}  // namespace burnish::vta
