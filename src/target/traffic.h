// What it costs to move data through a CPU's caches. The figures are round ones for server cores;
// they only have to put good choices before bad ones.
#pragma once

#include "target/target.h"

namespace burnish {

// The cycles to bring `bytes` to a core from a working set of `footprint` bytes, where the
// arithmetic cannot hide them.
double cycles_to_fetch(double bytes, double footprint, const Target& target);

// The same for weights, which the rest of the model has pushed out of the caches since their last
// use.
double cycles_to_stream(double bytes, double busy_cycles, bool prefetches);

// The part of `units` equal pieces of work that the busiest of `threads` does.
double busiest_share(int64_t units, int threads);

// A count, for an estimate.
constexpr double real(int64_t count) { return static_cast<double>(count); }

constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

}  // namespace burnish
