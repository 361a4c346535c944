// Hazards are found as a race detector finds them. The nth pop from a queue takes its nth push
// whatever the timing, so the tokens fix which instructions must have ended when another begins:
// its vector clock. Each place remembers who last wrote it and who last read it, and a use that
// conflicts with one beyond its clock is a hazard, even if this run's timing would have hidden it.
#include "runtime/vta/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "runtime/vta/cycle_model.h"
#include "runtime/vta/disassemble.h"
#include "runtime/vta/tokens.h"
#include "runtime/vta/walk.h"

namespace burnish::vta {
namespace {

using Number = int32_t;  // An instruction's place in the program.
constexpr Number nobody = -1;

// The last instruction of each module that is known to have ended.
using Clock = std::array<Number, all_modules.size()>;
constexpr Clock at_start{nobody, nobody, nobody};

// An entry of a scratchpad, which one module writes and another reads.
struct Use {
  Number writer = nobody;
  Number reader = nobody;
};

// The part of a region that the program stores to, in cells of one `out` entry.
struct Stored {
  uint64_t first = std::numeric_limits<uint64_t>::max();
  uint64_t end = 0;
  std::vector<Clock> cells;  // Each module's last use. The store module's is a write.
};

std::string name_entry(Memory memory, size_t entry) {
  return fmt::format("{}[{}]", to_string(memory), entry);
}

class Checker {
 public:
  Checker(const Config& config, std::span<const Instruction> program, Dram dram)
      : config_(config),
        program_(program),
        dram_(dram),
        uops_(config.depth(Memory::uop)),
        loaded_(uops_.size()),
        inp_(config.depth(Memory::inp)),
        wgt_(config.depth(Memory::wgt)),
        out_(config.depth(Memory::out)),
        stored_(dram.size()) {
    clocks_.fill(at_start);
  }

  void run(std::span<const uint32_t> order) {
    for (current_ = 0; current_ < std::ssize(program_); ++current_)
      if (const Transfer* transfer = program_[current_].transfer()) check_bounds(*transfer);
    for (Stored& stored : stored_)
      if (stored.end > 0) stored.cells.resize(stored.end - stored.first, at_start);

    for (const uint32_t index : order) {
      current_ = index;
      const Instruction& instruction = program_[index];
      tokens_.pop(instruction, [&](const Clock& theirs) {
        std::ranges::transform(clock(), theirs, clock().begin(), std::ranges::max);
      });
      std::visit([this](const auto& op) { follow(op); }, instruction.op);
      clock()[static_cast<int>(instruction.module())] = current_;
      tokens_.push(instruction, clock());
    }
  }

 private:
  Clock& clock() { return clocks_[static_cast<int>(program_[current_].module())]; }
  Number ended(Module module) { return clock()[static_cast<int>(module)]; }

  [[noreturn]] void refuse(std::string cause, std::string cure = {}) const {
    throw Fault({name_instruction(program_, current_), std::move(cause), std::move(cure)});
  }

  [[noreturn]] void refuse_hazard(std::string_view verb, std::string_view place, Number other,
                                  std::string_view other_verb) const {
    const Module from = program_[other].module();
    const Module to = program_[current_].module();
    refuse(
        fmt::format("hazard: it {} {}, which {} {}, and no token orders the two", verb, place,
                    name_instruction(program_, other), other_verb),
        fmt::format("pass a token from {} to {}{} between them", to_string(from), to_string(to),
                    from != Module::compute && to != Module::compute ? ", through compute," : ""));
  }

  void check_index(Memory memory, int64_t last) const {
    if (last < config_.depth(memory)) return;
    refuse(fmt::format("overrun: it reaches {}[{}], and the scratchpad has {} entries",
                       to_string(memory), last, config_.depth(memory)));
  }

  const Region* region_of(const Transfer& transfer) const {
    const Extent extent = extent_of(config_, transfer);
    return find_region(dram_, extent.address, extent.size_bytes);
  }

  void check_bounds(const Transfer& transfer) {
    if (transfer.sram_entries() > 0)
      check_index(transfer.memory, transfer.sram_base + transfer.sram_entries() - 1);
    if (transfer.dram_entries() == 0) return;

    const Extent extent = extent_of(config_, transfer);
    const Region* region = region_of(transfer);
    if (!region)
      refuse(fmt::format("overrun: no one buffer holds bytes {} to {} of DRAM", extent.address,
                         extent.end() - 1));
    if (transfer.memory != Memory::out) return;
    if (!region->writable)
      refuse(fmt::format("the buffer at byte {} of DRAM is read-only", region->address));
    Stored& stored = stored_[region - dram_.data()];
    stored.first = std::min<uint64_t>(stored.first, transfer.dram_base);
    stored.end = std::max(stored.end, extent.end() >> config_.log_entry_bytes(Memory::out));
  }

  // The loops only add, so their last turn reaches furthest.
  void check_bounds(const Nest& nest, Memory memory, uint32_t MicroOp::* index,
                    uint32_t Loop::* stride) const {
    int64_t last = 0;
    for (uint32_t u = nest.uop_begin; u < nest.uop_end; ++u)
      last = std::max<int64_t>(last, uops_[u].*index);
    for (const Loop& loop : {nest.outer, nest.inner})
      last += int64_t{loop.count - 1} * loop.*stride;
    check_index(memory, last);
  }

  // What GEMM and ALU share: both write an accumulator at each step.
  void follow_results(const Nest& nest) {
    check_index(Memory::uop, nest.uop_end - 1);
    for (uint32_t u = nest.uop_begin; u < nest.uop_end; ++u)
      if (!loaded_[u]) refuse(fmt::format("it uses uop[{}], which no LOAD has filled", u));
    check_bounds(nest, Memory::acc, &MicroOp::dst, &Loop::dst);
    const Number store_ended = ended(Module::store);
    for_each_step(nest, uops_, [&](MicroOp at) { write(out_, Memory::acc, at.dst, store_ended); });
  }

  void write(std::vector<Use>& uses, Memory memory, size_t entry, Number reader_ended) {
    Use& use = uses[entry];
    if (use.reader > reader_ended)
      refuse_hazard("writes", name_entry(memory, entry), use.reader, "reads");
    use.writer = current_;
  }

  void read(std::vector<Use>& uses, Memory memory, size_t entry, Number writer_ended) {
    Use& use = uses[entry];
    if (use.writer > writer_ended)
      refuse_hazard("reads", name_entry(memory, entry), use.writer, "writes");
    use.reader = current_;
  }

  void follow_dram(const Transfer& transfer) {
    if (transfer.dram_entries() == 0) return;
    Stored& stored = stored_[region_of(transfer) - dram_.data()];
    const int shift = config_.log_entry_bytes(Memory::out);
    const int module = static_cast<int>(program_[current_].module());
    const bool writes = transfer.memory == Memory::out;
    const Clock known = clock();
    for_each_row(config_, transfer, [&](size_t, Extent row) {
      const uint64_t end = std::min(stored.end, ((row.end() - 1) >> shift) + 1);
      for (uint64_t cell = std::max(stored.first, row.address >> shift); cell < end; ++cell) {
        Clock& last = stored.cells[cell - stored.first];
        const Number writer = last[static_cast<int>(Module::store)];
        // They are read here before anything has run.
        if (transfer.memory == Memory::uop && writer != nobody)
          refuse(
              fmt::format("its micro-ops are written by {}", name_instruction(program_, writer)));
        for (const Module other : all_modules) {
          const int m = static_cast<int>(other);
          if (m != module && writes != (other == Module::store) && last[m] > known[m])
            refuse_hazard(writes ? "writes" : "reads",
                          fmt::format("byte {} of DRAM", cell << shift), last[m],
                          writes ? "reads" : "writes");
        }
        last[module] = current_;
      }
    });
  }

  void follow(const Load& load) {
    follow_dram(load);
    const int64_t end = load.sram_base + load.sram_entries();
    if (load.memory == Memory::uop) {
      load_uops(config_, load, dram_, uops_);
      for (int64_t u = load.sram_base; u < end; ++u) loaded_[u] = true;
      return;
    }
    auto& uses = load.memory == Memory::inp ? inp_ : load.memory == Memory::wgt ? wgt_ : out_;
    const Number reader_ended = ended(&uses == &out_ ? Module::store : Module::compute);
    for (int64_t entry = load.sram_base; entry < end; ++entry)
      write(uses, load.memory, entry, reader_ended);
  }

  void follow(const Store& store) {
    follow_dram(store);
    const Number compute_ended = ended(Module::compute);
    for (int64_t i = 0; i < store.sram_entries(); ++i)
      read(out_, Memory::out, store.sram_base + i, compute_ended);
  }

  void follow(const Gemm& gemm) {
    if (gemm.nest.steps() == 0) return;
    follow_results(gemm.nest);
    if (gemm.reset) return;
    check_bounds(gemm.nest, Memory::inp, &MicroOp::src, &Loop::src);
    check_bounds(gemm.nest, Memory::wgt, &MicroOp::wgt, &Loop::wgt);
    const Number load_ended = ended(Module::load);
    for_each_step(gemm.nest, uops_, [&](MicroOp at) {
      read(inp_, Memory::inp, at.src, load_ended);
      read(wgt_, Memory::wgt, at.wgt, load_ended);
    });
  }

  void follow(const Alu& alu) {
    if (alu.nest.steps() == 0) return;
    follow_results(alu.nest);
    if (!alu.use_imm) check_bounds(alu.nest, Memory::acc, &MicroOp::src, &Loop::src);
  }

  // The host reads its results at FINISH.
  void follow(const Finish&) {
    for (Number other = ended(Module::store) + 1; other < current_; ++other) {
      const Store* store = std::get_if<Store>(&program_[other].op);
      if (!store || store->dram_entries() == 0) continue;
      refuse(fmt::format("hazard: it does not wait for {}", name_instruction(program_, other)),
             "pass a token from store to compute between them");
    }
  }

  const Config& config_;
  std::span<const Instruction> program_;
  Dram dram_;
  Number current_ = 0;
  std::array<Clock, all_modules.size()> clocks_;
  TokenQueues<Clock> tokens_;
  std::vector<MicroOp> uops_;
  std::vector<bool> loaded_;
  std::vector<Use> inp_;
  std::vector<Use> wgt_;
  std::vector<Use> out_;
  std::vector<Stored> stored_;  // By region.
};

}  // namespace

Profile check(const Config& config, std::span<const Instruction> program, Dram dram) {
  Profile profile = model_cycles(config, program);
  Checker(config, program, dram).run(in_order_of_beginning(profile));
  return profile;
}

}  // namespace burnish::vta
