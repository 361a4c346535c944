// What a launch needs of a GPU, and about how long it takes. The figures are round ones for
// NVIDIA's GPUs; they only have to put good choices before bad ones.
#pragma once

#include "ir/kernel.h"
#include "target/gpu.h"

namespace burnish::gpu {

struct Work {
  double blocks;
  int64_t threads;
  int64_t shared_bytes = 0;
  int64_t registers = 32;  // These three are one thread's.
  double instructions = 0;
  double waits = 1;         // For memory, one after another.
  double cache_bytes = 0;   // What all the blocks take from the last cache.
  double memory_bytes = 0;  // What must come from memory.
};

// Whether it can be launched, with no register spilled. It does not depend on how many
// multiprocessors there are, so every part of an architecture has the same schedules.
bool is_within_limits(const Work& work, const Gpu& gpu);

// In the cycles of Choice.
double estimate(const Work& work, const Gpu& gpu);

// Roughly the instructions for these values, loads included.
double count_instructions(const Exprs& values);

// The bytes that a thread's loads bring, if its neighbour is a step of `axis` further on.
double count_bytes(const Exprs& values, const Var& axis);

// The turns that arithmetic and reads of shared memory take together.
double overlapped(double multiplying, double reading);

// What a block needs of shared memory for each of its threads, for shuffles and for tensor cores.
// The second serves both.
int64_t shuffle_bytes(const Gpu& gpu);
int64_t mma_bytes(const Gpu& gpu);

}  // namespace burnish::gpu
