#include "target/traffic.h"

#include <algorithm>

namespace burnish {
namespace {

constexpr double l2_bytes_per_cycle = 32;
constexpr double l3_bytes_per_cycle = 12;
constexpr double memory_bytes_per_cycle = 4;

}  // namespace

double cycles_to_fetch(double bytes, double footprint, const Target& target) {
  // A cache starts to miss well before it is full.
  const auto missing = [&](int64_t capacity) {
    return std::clamp(2 * footprint / static_cast<double>(std::max<int64_t>(capacity, 1)) - 1, 0.0,
                      1.0);
  };
  return bytes * (0.1 * missing(target.caches.l1_bytes) / l2_bytes_per_cycle +
                  0.35 * missing(target.caches.l2_bytes) / l3_bytes_per_cycle +
                  0.35 * missing(std::max(target.caches.l3_bytes / 2, target.caches.l2_bytes)) /
                      memory_bytes_per_cycle);
}

double cycles_to_stream(double bytes, double busy_cycles, bool prefetches) {
  const double cycles = bytes / memory_bytes_per_cycle;
  return std::max(cycles - busy_cycles, 0.0) +
         (prefetches ? 0.15 : 0.7) * std::min(cycles, busy_cycles);
}

double busiest_share(int64_t units, int threads) {
  return static_cast<double>(divide_up(units, threads)) / static_cast<double>(units);
}

}  // namespace burnish
