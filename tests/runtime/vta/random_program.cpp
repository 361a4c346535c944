// Each instruction is carried out as it is drawn, by the specification's loops and with none of the
// simulator's code. That gives the expected result, and the conflicts for which tokens are needed.
#include "runtime/vta/random_program.h"

#include <algorithm>
#include <cstring>
#include <random>

#include "runtime/vta/examples.h"

namespace burnish::vta {
namespace {

class ProgramDrawer {
 public:
  ProgramDrawer(const Config& config, uint32_t seed) : config_(config), random_(seed) {
    const int lanes = config.entry_bytes(Memory::out);
    data_begin_ = 16384;
    scratch_begin_ = data_begin_ + 128 * largest_entry();
    results_begin_ = scratch_begin_ + 128 * largest_entry();
    dram_.resize(results_begin_ + 4 * config.depth(Memory::acc) * lanes);
    for (uint32_t i = data_begin_; i < results_begin_; ++i) dram_[i] = random_();
    draw_uops();
    program_.before = dram_;

    uops_.resize(config.depth(Memory::uop));
    for (const Memory memory : {Memory::inp, Memory::wgt, Memory::acc}) {
      values_of(memory).resize(config.depth(memory) * elements(memory));
      uses_[static_cast<int>(memory)].resize(config.depth(memory));
    }
    dram_uses_.resize(dram_.size() / lanes);
  }

  RandomProgram draw(int length) && {
    for (const Memory memory : {Memory::uop, Memory::inp, Memory::wgt, Memory::acc}) fill(memory);
    while (std::ssize(program_.instructions) < length) {
      switch (below(8)) {
        case 0: add(Load{draw_transfer(below(2) ? Memory::inp : Memory::wgt)}); break;
        case 1: add(Load{draw_transfer(all_loads[below(all_loads.size())])}); break;
        case 2: add(Store{draw_transfer(Memory::out)}); break;
        case 3:
        case 4: add(Gemm{draw_nest(Memory::inp), below(8) == 0}); break;
        default: add(draw_alu());
      }
    }
    store_accumulators();
    needs_[static_cast<int>(Module::store)] = std::ssize(program_.instructions) - 1;
    add(Finish{});
    program_.after = dram_;
    return std::move(program_);
  }

 private:
  static constexpr std::array all_loads{Memory::uop, Memory::inp, Memory::wgt, Memory::acc,
                                        Memory::acc8};

  using ByModule = std::array<int, 3>;
  static constexpr ByModule none{-1, -1, -1};

  struct Uses {
    ByModule reads = none;
    ByModule writes = none;
  };

  uint32_t below(uint64_t limit) { return random_() % limit; }
  uint32_t few(uint32_t most) { return below(30) == 0 ? 0 : 1 + below(1 + below(most)); }
  int largest_entry() const {
    return std::max(config_.entry_bytes(Memory::wgt), config_.entry_bytes(Memory::acc));
  }
  int elements(Memory memory) const {
    return config_.entry_bytes(memory == Memory::wgt ? memory : Memory::out);
  }
  static Memory scratchpad(Memory memory) { return memory > Memory::acc ? Memory::acc : memory; }
  std::vector<int32_t>& values_of(Memory memory) {
    return values_[static_cast<int>(scratchpad(memory))];
  }

  // Anywhere, but mostly at either end, so that instructions meet.
  uint32_t index_below(uint32_t limit) {
    const uint32_t near = below(std::min(limit, 24U));
    return below(4) == 0 ? below(limit) : below(4) == 0 ? limit - 1 - near : near;
  }

  // Many use the result of the one before, which the pipeline must forward.
  void draw_uops() {
    const uint32_t sources = std::min(config_.depth(Memory::inp), config_.depth(Memory::acc));
    const uint32_t any_source = std::max(config_.depth(Memory::inp), config_.depth(Memory::acc));
    MicroOp uop;
    for (uint32_t at = 0; at < data_begin_; at += 4) {
      uop.src = below(4) == 0 ? uop.dst : index_below(below(8) == 0 ? any_source : sources);
      if (below(3) != 0) uop.dst = index_below(config_.depth(Memory::acc));
      uop.wgt = index_below(config_.depth(Memory::wgt));
      const uint32_t bits = encode(config_, uop);
      std::memcpy(&dram_[at], &bits, 4);
    }
  }

  void fill(Memory memory) {
    const uint32_t width = std::min(config_.depth(memory), 64);
    const uint32_t rows = config_.depth(memory) / width;
    const uint32_t base = memory == Memory::uop ? 0 : data_begin_ / config_.entry_bytes(memory);
    add(Load{{memory, 0, base, rows, width, rows <= 64}});
  }

  Transfer draw_transfer(Memory memory) {
    const bool stores = memory == Memory::out;
    const int bytes = config_.entry_bytes(memory);
    const uint32_t begin = memory == Memory::uop     ? 0
                           : stores || below(4) == 0 ? scratch_begin_ / bytes
                                                     : data_begin_ / bytes;
    const uint32_t end = (memory == Memory::uop ? data_begin_ : results_begin_) / bytes;
    while (true) {
      Transfer transfer{memory, 0, 0, few(5), few(12), below(20)};
      if (!stores && below(2) == 0)
        for (uint32_t* pad :
             {&transfer.y_pad_0, &transfer.y_pad_1, &transfer.x_pad_0, &transfer.x_pad_1})
          *pad = below(40) == 0 ? most_pad : below(3) / 2;
      const int64_t room = config_.depth(memory) - std::max<int64_t>(transfer.sram_entries(), 1);
      if (room < 0) continue;
      transfer.sram_base = index_below(room + 1);
      transfer.dram_base = begin + index_below(end - begin - 5 * 20);
      return transfer;
    }
  }

  Nest draw_nest(Memory source) {
    while (true) {
      Nest nest{.uop_begin = index_below(uops_.size()), .outer = {few(4)}, .inner = {few(9)}};
      nest.uop_end = std::min<uint32_t>(nest.uop_begin + few(8), uops_.size());
      const auto draw_strides = [&](Memory memory, auto index, auto stride) {
        int64_t room = config_.depth(memory) - 1;
        for (uint32_t u = nest.uop_begin; u < nest.uop_end; ++u)
          room = std::min<int64_t>(room, config_.depth(memory) - 1 - int64_t{uops_[u].*index});
        if (room < 0) return false;
        for (Loop* loop : {&nest.outer, &nest.inner}) {
          const uint32_t turns = std::max(loop->count, 2U) - 1;
          loop->*stride = below(3) == 0 ? 0 : index_below(room / turns + 1);
          room -= loop->*stride * turns;
        }
        return true;
      };
      if (draw_strides(Memory::acc, &MicroOp::dst, &Loop::dst) &&
          draw_strides(source, &MicroOp::src, &Loop::src) &&
          (source == Memory::acc || draw_strides(Memory::wgt, &MicroOp::wgt, &Loop::wgt)))
        return nest;
    }
  }

  Alu draw_alu() {
    Alu alu{draw_nest(Memory::acc), static_cast<AluOp>(below(3) == 0 ? 2 : below(5)),
            below(2) == 0};
    alu.imm = alu.op != AluOp::shr ? random_() : below(4) == 0 ? below(80) - 40 : below(7) - 3;
    return alu;
  }

  void store_accumulators() {
    const uint32_t depth = config_.depth(Memory::acc);
    const uint32_t first = results_begin_ / config_.entry_bytes(Memory::out);
    add(Load{{.memory = Memory::uop, .x_size = 1, .y_pad_0 = 1}});
    for (uint32_t byte = 0; byte < 4; ++byte) {
      if (byte > 0) add(Alu{{0, 1, {}, {depth, 1}}, AluOp::shr, true, 8});
      add(store_row(0, first + byte * depth, depth));
    }
  }

  void touch(Uses& uses, bool writes) {
    for (int m = 0; m < 3; ++m)
      needs_[m] = std::max({needs_[m], uses.writes[m], writes ? uses.reads[m] : -1});
    touched_.push_back(&(writes ? uses.writes : uses.reads));
  }

  int32_t* entry(Memory memory, size_t index, bool writes) {
    touch(uses_[static_cast<int>(scratchpad(memory))].at(index), writes);
    return &values_of(memory)[index * elements(memory)];
  }

  int8_t* in_dram(const Transfer& transfer, uint32_t y, uint32_t x) {
    const size_t bytes = config_.entry_bytes(transfer.memory);
    const size_t address = (transfer.dram_base + y * transfer.x_stride + x) * bytes;
    const size_t cell = config_.entry_bytes(Memory::out);
    for (size_t at = address; at < address + bytes; at += cell)
      touch(dram_uses_.at(at / cell), transfer.memory == Memory::out);
    return &dram_[address];
  }

  void carry_out(const Load& load) {
    if (load.x_size == 0) return;
    uint32_t index = load.sram_base;
    for (uint32_t row = 0; row < load.y_pad_0 + load.y_size + load.y_pad_1; ++row) {
      for (uint32_t column = 0; column < load.x_pad_0 + load.x_size + load.x_pad_1; ++column) {
        const uint32_t y = row - load.y_pad_0;  // These wrap in the padding.
        const uint32_t x = column - load.x_pad_0;
        const int8_t* from = y < load.y_size && x < load.x_size ? in_dram(load, y, x) : nullptr;
        if (load.memory == Memory::uop) {
          uint32_t bits = 0;
          if (from) std::memcpy(&bits, from, 4);
          uops_.at(index++) = decode_uop(config_, bits);
          continue;
        }
        int32_t* to = entry(load.memory, index++, true);
        const int count = elements(load.memory);
        if (from && load.memory == Memory::acc)
          std::memcpy(to, from, count * sizeof *to);
        else
          for (int i = 0; i < count; ++i) to[i] = from ? from[i] : 0;
      }
    }
  }

  void carry_out(const Store& store) {
    for (uint32_t y = 0; y < store.y_size; ++y)
      for (uint32_t x = 0; x < store.x_size; ++x)
        std::copy_n(entry(Memory::acc, store.sram_base + y * store.x_size + x, false),
                    elements(Memory::out), in_dram(store, y, x));
  }

  std::vector<MicroOp> steps_of(const Nest& nest) const {
    std::vector<MicroOp> steps;
    for (uint32_t i = 0; i < nest.outer.count; ++i)
      for (uint32_t j = 0; j < nest.inner.count; ++j)
        for (uint32_t k = nest.uop_begin; k < nest.uop_end; ++k)
          steps.push_back({uops_[k].dst + i * nest.outer.dst + j * nest.inner.dst,
                           uops_[k].src + i * nest.outer.src + j * nest.inner.src,
                           uops_[k].wgt + i * nest.outer.wgt + j * nest.inner.wgt});
    return steps;
  }

  void carry_out(const Gemm& gemm) {
    const int block = config_.block();
    for (const MicroOp& step : steps_of(gemm.nest)) {
      int32_t* acc = entry(Memory::acc, step.dst, true);
      if (gemm.reset) {
        std::fill_n(acc, elements(Memory::acc), 0);
        continue;
      }
      const int32_t* inp = entry(Memory::inp, step.src, false);
      const int32_t* wgt = entry(Memory::wgt, step.wgt, false);
      for (int b = 0; b < config_.batch(); ++b)
        for (int o = 0; o < block; ++o)
          for (int i = 0; i < block; ++i)
            acc[b * block + o] =
                acc[b * block + o] + int64_t{inp[b * block + i]} * wgt[o * block + i];
    }
  }

  void carry_out(const Alu& alu) {
    for (const MicroOp& step : steps_of(alu.nest)) {
      int32_t* dst = entry(Memory::acc, step.dst, true);
      const int32_t* src = alu.use_imm ? nullptr : entry(Memory::acc, step.src, false);
      for (int i = 0; i < elements(Memory::acc); ++i) {
        const int64_t a = dst[i];
        const int64_t b = src ? src[i] : alu.imm;
        const int64_t shift = std::min<int64_t>(std::abs(b), 32);
        const int64_t results[] = {std::min(a, b), std::max(a, b), a + b,
                                   b < 0 ? a << shift : a >> shift, a * b};
        dst[i] = results[static_cast<int>(alu.op)];
      }
    }
  }

  void carry_out(const Finish&) {}

  int module_of(int number) const {
    return static_cast<int>(program_.instructions[number].module());
  }

  int append(Instruction instruction) {
    program_.instructions.push_back(instruction);
    return std::ssize(program_.instructions) - 1;
  }

  // Between neighbours. An earlier token may already have seen to it.
  void order(int first, int second) {
    const int from = module_of(first);
    const int to = module_of(second);
    if (first <= awaited_[to][from]) return;
    awaited_[to][from] = first;
    Tokens& pushes = program_.instructions[first].tokens;
    Tokens& pops = program_.instructions[second].tokens;
    (from < to ? pushes.push_next : pushes.push_prev) = true;
    (from < to ? pops.pop_prev : pops.pop_next) = true;
    program_.tokens.emplace_back(first, second);
  }

  void add(const auto& op) {
    carry_out(op);
    const Instruction instruction{op};
    const int module = static_cast<int>(instruction.module());
    const ByModule needs = std::exchange(needs_, none);

    // The load and store modules hear of each other through compute.
    ByModule awaits = needs;
    if (const int far = 2 - module; far != module && needs[far] >= 0) {
      awaits[1] = append({Gemm{}});
      order(needs[far], awaits[1]);
    }
    const int number = append(instruction);
    for (int m = 0; m < 3; ++m) {
      if (m != module && needs[m] >= 0) program_.conflicts.emplace_back(needs[m], number);
      if (std::abs(m - module) == 1 && awaits[m] >= 0) order(awaits[m], number);
    }
    for (ByModule* last : std::exchange(touched_, {})) (*last)[module] = number;
  }

  Config config_;
  std::mt19937 random_;
  RandomProgram program_;
  // Micro-ops, then data that is only loaded, then data that is stored to too, then the results.
  std::vector<int8_t> dram_;
  uint32_t data_begin_;
  uint32_t scratch_begin_;
  uint32_t results_begin_;
  std::vector<MicroOp> uops_;
  std::array<std::vector<int32_t>, 4> values_;  // By Memory, as is the next.
  std::array<std::vector<Uses>, 4> uses_;
  std::vector<Uses> dram_uses_;
  ByModule needs_ = none;  // What the instruction in hand conflicts with.
  std::vector<ByModule*> touched_;
  std::array<ByModule, 3> awaited_{none, none, none};
};

}  // namespace

RandomProgram random_program(const Config& config, int length, uint32_t seed) {
  return ProgramDrawer(config, seed).draw(length);
}

}  // namespace burnish::vta
