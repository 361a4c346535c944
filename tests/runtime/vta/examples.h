// What the tests of VTA share.
#pragma once

#include <vector>

#include "runtime/vta/driver.h"

namespace burnish::vta {

// It differs from the default in every dimension, and its fields fall in other places.
inline constexpr Config second_config{.log_batch = 1,
                                      .log_block = 3,
                                      .log_uop_buff_size = 11,
                                      .log_inp_buff_size = 14,
                                      .log_wgt_buff_size = 14,
                                      .log_acc_buff_size = 15,
                                      .dram_latency = 23};

inline constexpr Tokens pop_prev{.pop_prev = true};
inline constexpr Tokens pop_next{.pop_next = true};
inline constexpr Tokens push_prev{.push_prev = true};
inline constexpr Tokens push_next{.push_next = true};

inline Tokens operator|(Tokens a, Tokens b) {
  return {a.pop_prev || b.pop_prev, a.pop_next || b.pop_next, a.push_prev || b.push_prev,
          a.push_next || b.push_next};
}

inline Load load_row(Memory memory, uint32_t sram_base, uint32_t dram_base, uint32_t entries) {
  return {{memory, sram_base, dram_base, 1, entries, entries}};
}

inline Store store_row(uint32_t sram_base, uint32_t dram_base, uint32_t entries) {
  return {{Memory::out, sram_base, dram_base, 1, entries, entries}};
}

// `bytes` is all of DRAM.
inline Profile run_on(Driver& driver, const Config& config, const std::vector<Instruction>& program,
                      std::vector<int8_t>& bytes) {
  const Region region = Region::read_write(0, std::as_writable_bytes(std::span(bytes)));
  return driver.run(encode(config, program), {&region, 1});
}

}  // namespace burnish::vta
