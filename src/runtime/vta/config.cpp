#include "runtime/vta/config.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/vta/layout.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish::vta {
namespace {

constexpr Key keys[] = {
    {"LOG_INP_WIDTH", &Config::log_inp_width, 3, 3},
    {"LOG_WGT_WIDTH", &Config::log_wgt_width, 3, 3},
    {"LOG_ACC_WIDTH", &Config::log_acc_width, 5, 5},
    {"LOG_BATCH", &Config::log_batch, 0, 4},
    {"LOG_BLOCK", &Config::log_block, 1, 6},
    {"LOG_UOP_BUFF_SIZE", &Config::log_uop_buff_size, 0, 30},
    {"LOG_INP_BUFF_SIZE", &Config::log_inp_buff_size, 0, 30},
    {"LOG_WGT_BUFF_SIZE", &Config::log_wgt_buff_size, 0, 30},
    {"LOG_ACC_BUFF_SIZE", &Config::log_acc_buff_size, 0, 30},
    {"HW_FREQ", &Config::hw_freq, 1, 10'000},
    {"DRAM_LATENCY", &Config::dram_latency, 1, 10'000},
};

void check_range(const Key& key, int value) {
  if (value >= key.least && value <= key.most) return;
  throw UserError({
      .cause = fmt::format("{} is {}", key.name, value),
      .cure = key.least < key.most
                  ? fmt::format("give a value from {} to {}", key.least, key.most)
                  : fmt::format("make it {}: Burnish's VTA multiplies int8 into int32", key.least),
  });
}

void check_depth(const Config& config, Memory memory, std::string_view key) {
  const int entry = config.log_entry_bytes(memory);
  const int depth = config.log_depth(memory);
  if (depth >= 1 && depth <= sram_base_bits) return;
  throw UserError({
      .cause = depth < 1 ? fmt::format("{} is {}, too little for two entries of {}", key,
                                       depth + entry, format_bytes(1 << entry))
                         : fmt::format("{} is {}, so an entry's index takes {} bits, and a LOAD "
                                       "has {} for it",
                                       key, depth + entry, depth, sram_base_bits),
      .cure = fmt::format("give a value from {} to {}", entry + 1, entry + sram_base_bits),
  });
}

// How far an operation's fields reach.
template <class Op>
int bits_of(const Config& config, Op op, int first) {
  Cursor cursor{first};
  visit_fields(config, op, [&](std::string_view, auto&, int bits) { cursor.take(bits); });
  return cursor.position;
}

void check_fit(const Config& config, std::string_view what, int needed, int available) {
  if (needed <= available) return;
  throw UserError({
      .cause = fmt::format("{} would take {} bits, and has {}: an index takes {} bits for uop, {} "
                           "for inp, {} for wgt and {} for acc",
                           what, needed, available, config.log_depth(Memory::uop),
                           config.log_depth(Memory::inp), config.log_depth(Memory::wgt),
                           config.log_depth(Memory::acc)),
      .cure = "lower a LOG_*_BUFF_SIZE, or raise LOG_BLOCK, so that the buffers have fewer entries",
  });
}

}  // namespace

std::string_view to_string(Memory memory) {
  constexpr std::string_view names[] = {"uop", "wgt", "inp", "acc", "out", "acc8"};
  return names[static_cast<int>(memory)];
}

int Config::log_entry_bytes(Memory memory) const {
  switch (memory) {
    case Memory::uop: return 2;
    case Memory::wgt: return 2 * log_block;
    case Memory::acc: return log_batch + log_block + 2;
    default: return log_batch + log_block;
  }
}

int Config::log_depth(Memory memory) const {
  switch (memory) {
    case Memory::uop: return log_uop_buff_size - log_entry_bytes(memory);
    case Memory::wgt: return log_wgt_buff_size - log_entry_bytes(memory);
    case Memory::inp: return log_inp_buff_size - log_entry_bytes(memory);
    default: return log_acc_buff_size - log_entry_bytes(Memory::acc);
  }
}

int Config::beats(Memory memory) const {
  return std::max(1, entry_bytes(memory) >> log_beat_bytes);
}

std::span<const Key> config_keys() { return keys; }

void validate(const Config& config) {
  for (const Key& key : keys) check_range(key, config.*key.member);
  check_depth(config, Memory::uop, "LOG_UOP_BUFF_SIZE");
  check_depth(config, Memory::inp, "LOG_INP_BUFF_SIZE");
  check_depth(config, Memory::wgt, "LOG_WGT_BUFF_SIZE");
  check_depth(config, Memory::acc, "LOG_ACC_BUFF_SIZE");
  check_fit(config, "a micro-op", bits_of(config, MicroOp{}, 0), 32);
  check_fit(config, "a GEMM instruction", bits_of(config, Gemm{}, head_bits), 128);
  check_fit(config, "an ALU instruction", bits_of(config, Alu{}, head_bits), 128);
}

std::string to_string(const Config& config) {
  const auto size = [](int log_bytes) { return format_bytes(int64_t{1} << log_bytes); };
  return fmt::format("{}x{}x{}, uop {}, inp {}, wgt {}, acc {}, {} MHz, DRAM latency {}",
                     config.batch(), config.block(), config.block(), size(config.log_uop_buff_size),
                     size(config.log_inp_buff_size), size(config.log_wgt_buff_size),
                     size(config.log_acc_buff_size), config.hw_freq, config.dram_latency);
}

}  // namespace burnish::vta
