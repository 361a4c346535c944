// What a simulated accelerator counts.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace burnish {

// For its load, compute and store modules: a digit for each equal part of a routine's time, from 0
// if the module was idle to 9 if it was busy throughout.
using Timeline = std::vector<std::string>;

// Of one step. One that the host runs has no cycles.
struct Activity {
  int64_t cycles = 0;
  int64_t gemm_cycles = 0;
  int64_t multiply_adds = 0;  // With those in the lanes that only fill up a block.
  int64_t bytes_read = 0;     // From DRAM, with the instructions.
  int64_t bytes_written = 0;
  Timeline timeline;
};

}  // namespace burnish
