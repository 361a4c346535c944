// Between Burnish and the library that Verilator makes. Both are compiled with this file.
#pragma once

#include <cstdint>

namespace burnish::vta {

// The ports of hardware/vta/vta.sv.
struct Pins {
  bool reset = false;
  bool start = false;
  uint64_t program_address = 0;
  uint32_t program_length = 0;
  bool dram_ready = false;
  bool dram_answered = false;
  uint8_t dram_answer_tag = 0;
  uint64_t dram_answer = 0;

  bool done = false;
  bool dram_request = false;
  uint8_t dram_tag = 0;
  uint64_t dram_address = 0;
  uint8_t dram_strobe = 0;
  uint64_t dram_data = 0;
  uint8_t begins = 0;
  uint8_t ends = 0;
};

// The library's one symbol, `burnish_vta_harness`.
struct Harness {
  void* (*create)();
  void (*destroy)(void* chip);
  void (*cycle)(void* chip, Pins* pins);  // Sets the inputs, reads the outputs, and then clocks.
};

}  // namespace burnish::vta
