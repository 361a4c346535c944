// One VTA accelerator's shape: what a vta_config.json says, and what follows from it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace burnish::vta {

// What a LOAD or a STORE names, numbered as in the instruction. `out` is the accumulators cut to
// their low 8 bits, and `acc8` is the accumulators loaded from int8 with its sign.
enum class Memory : uint8_t { uop, wgt, inp, acc, out, acc8 };

inline constexpr std::array all_memories{Memory::uop, Memory::wgt, Memory::inp,
                                         Memory::acc, Memory::out, Memory::acc8};

std::string_view to_string(Memory memory);

// The same in every configuration.
inline constexpr int log_beat_bytes = 3;    // The DRAM port moves 64 bits a cycle.
inline constexpr int command_queue = 512;   // Instructions that may wait for each module.
inline constexpr int fetch_window = 64;     // Instructions between DRAM and those queues.
inline constexpr int compute_pipeline = 4;  // Cycles from a micro-op's start to its result.

// The members are the file's keys, and the defaults are VTA's. Sizes of buffers are in bytes.
struct Config {
  int32_t log_inp_width = 3;
  int32_t log_wgt_width = 3;
  int32_t log_acc_width = 5;
  int32_t log_batch = 0;
  int32_t log_block = 4;
  int32_t log_uop_buff_size = 15;
  int32_t log_inp_buff_size = 15;
  int32_t log_wgt_buff_size = 18;
  int32_t log_acc_buff_size = 17;
  int32_t hw_freq = 100;       // In MHz. It turns cycles into time, and changes no count.
  int32_t dram_latency = 100;  // In cycles.

  bool operator==(const Config& other) const = default;

  int batch() const { return 1 << log_batch; }
  int block() const { return 1 << log_block; }
  int64_t macs_per_cycle() const { return int64_t{batch()} * block() * block(); }

  // One entry as it lies in DRAM, which is the unit of a transfer's addresses and sizes:
  //   uop  uint32                       inp        int8[batch][block]
  //   wgt  int8[block out][block in]    out, acc8  int8[batch][block]
  //   acc  int32[batch][block]
  int log_entry_bytes(Memory memory) const;
  int entry_bytes(Memory memory) const { return 1 << log_entry_bytes(memory); }

  // How many entries its scratchpad has.
  int log_depth(Memory memory) const;
  int depth(Memory memory) const { return 1 << log_depth(memory); }

  // The cycles for which one entry holds the DRAM port.
  int beats(Memory memory) const;
};

struct Key {
  std::string_view name;  // "LOG_BLOCK".
  int32_t Config::* member;
  int least;
  int most;
};

std::span<const Key> config_keys();

// Throws a UserError unless the accelerator can be built, and its indices fit their fields.
void validate(const Config& config);

// "1x16x16, uop 32 KiB, inp 32 KiB, wgt 256 KiB, acc 128 KiB, 100 MHz, DRAM latency 100".
std::string to_string(const Config& config);

}  // namespace burnish::vta
