// The instructions that an Intrinsic may be. A place stands for the elements from there on.
#pragma once

#include <array>
#include <string_view>

#include "ir/stmt.h"

namespace burnish {

inline constexpr int64_t warp_threads = 32;

// The most that a GPU's thread loads or stores as one.
inline constexpr int64_t gpu_vector_bytes = 16;

// Of one thread's copy_async.
inline constexpr int64_t most_copies_under_way = 64;

// OpenCL has no warps, and emulates them with up to this much shared memory for each thread.
inline constexpr int64_t emulated_shuffle_bytes = 4, emulated_mma_bytes = 48;

enum class Instruction : uint8_t {
  // A GPU's. Every thread of a block must reach the first four together.

  // places[0] = values[0], as the thread has it whose number differs in the bits of values[1].
  shuffle,
  // PTX's mma.m16n8k16: adds to four float32 totals at places[0] the product of four words of rows
  // at places[1] and two words of columns at places[2]. All are the thread's own. A word holds two
  // halves of the type of values[0].
  mma,
  // PTX's ldmatrix.x4: each thread names a row of eight halves at places[1], in shared memory, and
  // gets a word of each of four matrices at places[0].
  load_matrices,
  // The same with .trans: it gets a word of each matrix's transpose.
  load_transposed,
  // Starts to copy 16 bytes to places[0], in shared memory: those at places[1] if values[0] holds,
  // and otherwise zeros.
  copy_async,
  // Makes a group of the copies that the thread has started since the last.
  commit_copies,
  // Waits until no more than the last values[0] of the thread's groups are under way.
  await_copies,

  // VTA's. The last two axes of a buffer are one entry of a scratchpad, and sizes count entries.

  // To places[0], densely, from places[1] in DRAM. The values are the rows, the entries in each,
  // their stride in DRAM, and the zeros to add above, below, left and right. Bytes that go to the
  // accumulators are widened.
  dma_load,
  // The other way, with no zeros. An accumulator's lowest byte is stored.
  dma_store,
  // Zeroes the accumulators at places[0].
  clear,
  // Adds to them the product of the inputs at places[1] and the transposed weights at places[2].
  gemm,
  // Combine them with the accumulators at places[1], or else with values[0].
  alu_min,
  alu_max,
  alu_add,
  alu_shift_right,
  alu_mul,
};

constexpr std::string_view to_string(Instruction instruction) {
  constexpr std::array names{
      "shuffle",       "mma",          "load_matrices", "load_transposed", "copy_async",
      "commit_copies", "await_copies", "dma_load",      "dma_store",       "clear",
      "gemm",          "alu_min",      "alu_max",       "alu_add",         "alu_shift_right",
      "alu_mul"};
  return names.at(static_cast<size_t>(instruction));
}

}  // namespace burnish
