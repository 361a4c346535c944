// VTA's instructions and micro-ops, and their bits.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/vta/config.h"
#include "support/error.h"

namespace burnish::vta {

// Instructions that the accelerator cannot run, or whose result would be left to chance.
class Fault : public UserError {
 public:
  using UserError::UserError;
};

// Each runs its own instructions in order, at the same time as the others.
enum class Module : uint8_t { load, compute, store };

inline constexpr std::array all_modules{Module::load, Module::compute, Module::store};

std::string_view to_string(Module module);

// `prev` and `next` are the module's neighbours in load, compute, store. An instruction waits for
// the tokens that it pops before it begins, and pushes its own when it has ended.
struct Tokens {
  bool pop_prev = false;
  bool pop_next = false;
  bool push_prev = false;
  bool push_next = false;

  bool operator==(const Tokens& other) const = default;
};

// The largest values of the fields whose widths no configuration changes.
inline constexpr uint32_t most_size = (1 << 16) - 1;  // And `x_stride`.
inline constexpr uint32_t most_pad = (1 << 4) - 1;
inline constexpr uint32_t most_count = (1 << 14) - 1;

// `y_size` rows of `x_size` entries, `x_stride` apart in DRAM and dense in the scratchpad. All are
// counted in entries of `memory`, `dram_base` too. With an `x_size` of 0 it only moves tokens.
struct Transfer {
  Memory memory = Memory::inp;
  uint32_t sram_base = 0;
  uint32_t dram_base = 0;
  uint32_t y_size = 0;
  uint32_t x_size = 0;
  uint32_t x_stride = 0;
  // Zeros that a LOAD writes around the rows. A STORE has none.
  uint32_t y_pad_0 = 0;
  uint32_t y_pad_1 = 0;
  uint32_t x_pad_0 = 0;
  uint32_t x_pad_1 = 0;

  bool operator==(const Transfer& other) const = default;

  int64_t dram_entries() const { return int64_t{y_size} * x_size; }
  int64_t sram_width() const { return x_size == 0 ? 0 : int64_t{x_pad_0} + x_size + x_pad_1; }
  int64_t sram_entries() const { return (int64_t{y_pad_0} + y_size + y_pad_1) * sram_width(); }
};

struct Load : Transfer {};   // Of any memory but `out`.
struct Store : Transfer {};  // Of `out`.

// Where one step finds its operands. `dst` is an accumulator. `src` is an input to a GEMM, and an
// accumulator to the ALU.
struct MicroOp {
  uint32_t dst = 0;
  uint32_t src = 0;
  uint32_t wgt = 0;

  bool operator==(const MicroOp& other) const = default;
};

// Each turn adds the strides to the micro-ops' indices.
struct Loop {
  uint32_t count = 1;
  uint32_t dst = 0;
  uint32_t src = 0;
  uint32_t wgt = 0;  // The ALU has none.

  bool operator==(const Loop& other) const = default;
};

// for outer: for inner: for each micro-op in [uop_begin, uop_end): one step, in one cycle. A step
// sees the results of all before it.
struct Nest {
  uint32_t uop_begin = 0;
  uint32_t uop_end = 0;
  Loop outer;
  Loop inner;

  bool operator==(const Nest& other) const = default;

  int64_t steps() const {
    return uop_end <= uop_begin ? 0 : int64_t{uop_end - uop_begin} * outer.count * inner.count;
  }
};

// acc[dst][b][o] += sum over i of inp[src][b][i] * wgt[wgt][o][i]; with `reset`, acc[dst] = 0.
struct Gemm {
  Nest nest;
  bool reset = false;

  bool operator==(const Gemm& other) const = default;
};

// `add` and `mul` wrap. `shr` is arithmetic, and shifts left by a negative amount; by 32 or more
// either way, every bit is shifted out.
enum class AluOp : uint8_t { min, max, add, shr, mul };

// acc[dst] = op(acc[dst], use_imm ? imm : acc[src]), lane by lane.
struct Alu {
  Nest nest;
  AluOp op = AluOp::add;
  bool use_imm = false;
  int16_t imm = 0;

  bool operator==(const Alu& other) const = default;
};

// A program's last instruction. Tokens must order it after every STORE.
struct Finish {
  bool operator==(const Finish& other) const = default;
};

struct Instruction {
  std::variant<Load, Store, Gemm, Alu, Finish> op;
  Tokens tokens;

  bool operator==(const Instruction& other) const = default;

  // LOADs of `inp` and `wgt` go to the load module, STOREs to the store module, and all else to the
  // compute module.
  Module module() const;

  const Transfer* transfer() const;  // Null unless it is a LOAD or a STORE.
  const Nest* nest() const;          // Null unless it is a GEMM or an ALU.
};

// An instruction as it lies in DRAM: the low half first, each little-endian.
using Word = std::array<uint64_t, 2>;

// A value that does not fit its field is a Fault, as are bits that mean nothing.
Word encode(const Config& config, const Instruction& instruction);
uint32_t encode(const Config& config, const MicroOp& uop);
Instruction decode(const Config& config, const Word& word);
MicroOp decode_uop(const Config& config, uint32_t bits);

// The same for a whole program. A Fault says which instruction.
std::vector<Word> encode(const Config& config, std::span<const Instruction> program);
std::vector<Instruction> decode(const Config& config, std::span<const Word> program);

}  // namespace burnish::vta
