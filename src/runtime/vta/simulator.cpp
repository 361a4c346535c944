// Once check() has passed, every order that the tokens allow gives the same result. So this runs
// whole instructions, one at a time, and tests no index.
#include "runtime/vta/simulator.h"

#include <algorithm>
#include <cstring>

#include "runtime/vta/check.h"
#include "runtime/vta/walk.h"

namespace burnish::vta {
namespace {

int32_t wrapped(uint32_t value) { return static_cast<int32_t>(value); }

int32_t shift_right(int32_t value, int32_t amount) {
  if (amount >= 0) return value >> std::min(amount, 31);
  return amount <= -32 ? 0 : value << -amount;
}

class Simulator final : public Driver {
 public:
  explicit Simulator(const Config& config)
      : config_(config),
        lanes_(config.batch() * config.block()),
        uops_(config.depth(Memory::uop)),
        inp_(size_t{1} << config.log_inp_buff_size),
        wgt_(size_t{1} << config.log_wgt_buff_size),
        acc_(config.depth(Memory::acc) * lanes_) {}

  Profile run(std::span<const Word> words, Dram dram) override {
    const std::vector<Instruction> program = decode(config_, words);
    Profile profile = check(config_, program, dram);
    dram_ = dram;
    for (const uint32_t index : in_order_of_beginning(profile))
      std::visit([this](const auto& op) { execute(op); }, program[index].op);
    return profile;
  }

 private:
  std::byte* bytes_at(Extent row) const {
    return find_region(dram_, row.address, row.size_bytes)->at(row.address);
  }

  template <class InDram, class Element>
  void fill(std::vector<Element>& scratchpad, const Load& load) {
    const size_t entry_size = config_.entry_bytes(load.memory) / sizeof(InDram);
    if (load.sram_entries() != load.dram_entries())
      std::fill_n(&scratchpad[load.sram_base * entry_size], load.sram_entries() * entry_size, 0);
    for_each_row(config_, load, [&](size_t entry, Extent row) {
      const std::byte* from = bytes_at(row);
      Element* to = &scratchpad[entry * entry_size];
      for (size_t i = 0; i < row.size_bytes / sizeof(InDram); ++i) {
        InDram value;
        std::memcpy(&value, from + i * sizeof value, sizeof value);
        to[i] = value;
      }
    });
  }

  void execute(const Load& load) {
    switch (load.memory) {
      case Memory::uop: return load_uops(config_, load, dram_, uops_);
      case Memory::inp: return fill<int8_t>(inp_, load);
      case Memory::wgt: return fill<int8_t>(wgt_, load);
      case Memory::acc: return fill<int32_t>(acc_, load);
      default: return fill<int8_t>(acc_, load);
    }
  }

  void execute(const Store& store) {
    for_each_row(config_, store, [&](size_t entry, Extent row) {
      const int32_t* from = &acc_[entry * lanes_];
      std::transform(from, from + row.size_bytes, bytes_at(row),
                     [](int32_t value) { return static_cast<std::byte>(value); });
    });
  }

  // A block of a known size lets the compiler turn the innermost loop into vectors.
  template <size_t block>
  void multiply(const Nest& nest) {
    for_each_step(nest, uops_, [this](MicroOp at) {
      const int16_t* weights = &wgt_[at.wgt * block * block];
      for (size_t row = 0; row < lanes_; row += block) {
        const int16_t* inputs = &inp_[at.src * lanes_ + row];
        int32_t* sums = &acc_[at.dst * lanes_ + row];
        for (size_t o = 0; o < block; ++o) {
          int32_t sum = 0;
          for (size_t i = 0; i < block; ++i) sum += inputs[i] * weights[o * block + i];
          sums[o] = wrapped(static_cast<uint32_t>(sums[o]) + sum);
        }
      }
    });
  }

  void execute(const Gemm& gemm) {
    if (gemm.reset)
      return for_each_step(gemm.nest, uops_,
                           [this](MicroOp at) { std::fill_n(&acc_[at.dst * lanes_], lanes_, 0); });
    switch (config_.block()) {
      case 2: return multiply<2>(gemm.nest);
      case 4: return multiply<4>(gemm.nest);
      case 8: return multiply<8>(gemm.nest);
      case 16: return multiply<16>(gemm.nest);
      case 32: return multiply<32>(gemm.nest);
      default: return multiply<64>(gemm.nest);
    }
  }

  void apply(const Alu& alu, const auto& op) {
    const std::vector<int32_t> immediate(lanes_, alu.imm);
    for_each_step(alu.nest, uops_, [&](MicroOp at) {
      int32_t* left = &acc_[at.dst * lanes_];
      const int32_t* right = alu.use_imm ? immediate.data() : &acc_[at.src * lanes_];
      std::transform(left, left + lanes_, right, left, op);
    });
  }

  void execute(const Alu& alu) {
    switch (alu.op) {
      case AluOp::min: return apply(alu, [](int32_t a, int32_t b) { return std::min(a, b); });
      case AluOp::max: return apply(alu, [](int32_t a, int32_t b) { return std::max(a, b); });
      case AluOp::add: return apply(alu, [](uint32_t a, uint32_t b) { return wrapped(a + b); });
      case AluOp::shr: return apply(alu, [](int32_t a, int32_t b) { return shift_right(a, b); });
      case AluOp::mul: return apply(alu, [](uint32_t a, uint32_t b) { return wrapped(a * b); });
    }
  }

  void execute(const Finish&) {}

  Config config_;
  size_t lanes_;  // Of an input or an accumulator.
  Dram dram_;
  std::vector<MicroOp> uops_;
  // Widened as they are loaded, since every CPU has a dot product of int16.
  std::vector<int16_t> inp_;
  std::vector<int16_t> wgt_;
  std::vector<int32_t> acc_;
};

}  // namespace

std::unique_ptr<Driver> open_simulator(const Config& config) {
  return std::make_unique<Simulator>(config);
}

}  // namespace burnish::vta
