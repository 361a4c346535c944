// All of the machine but its DRAM port is a set of recurrences: an instruction is dispatched, or
// begins, at the latest of a few earlier times. Those are worked out as far ahead as they are
// known. The port alone needs the order of time, and goes from one change of its owner to the
// next. Whatever that settles lies in its future, so nothing is ever undone.
//
// The constants are the registers of hardware/vta, which this follows to the cycle.
#include "runtime/vta/cycle_model.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "runtime/vta/disassemble.h"
#include "runtime/vta/tokens.h"

namespace burnish::vta {
namespace {

constexpr int64_t never = std::numeric_limits<int64_t>::max();
constexpr int queue_cycles = 2;  // From entering a queue to being at its head.
constexpr int instruction_beats = sizeof(Word) >> log_beat_bytes;

// A wish for the port.
struct Burst {
  int64_t from = never;
  int64_t beats = 0;
};

struct Unit {
  std::vector<uint32_t> dispatched;
  size_t begun = 0;
  int64_t takes_nest_at = 0;  // A nest follows another into the pipeline. All else waits for idle.
  int64_t idle_at = 0;
  Burst burst;  // Of the last instruction to begin, until its last beat is asked for.
};

// The cycles that a transfer spends before it asks for its first beat.
int64_t lead_cycles(const Instruction& instruction, const Transfer& transfer) {
  if (std::holds_alternative<Store>(instruction.op)) return transfer.dram_entries() > 0 ? 1 : 0;
  const int64_t zeros = transfer.sram_entries() - transfer.dram_entries();
  return zeros > 0 ? zeros + transfer.y_size : 0;
}

class CycleModel {
 public:
  CycleModel(const Config& config, std::span<const Instruction> program)
      : config_(config), program_(program), timeline_(program.size()) {
    fetched_at_.reserve(program.size());
    dispatched_at_.reserve(program.size());
  }

  std::vector<Interval> run() && {
    do {
      for (bool moved = true; moved;) {
        moved = dispatch();
        for (Unit& unit : units_) moved |= begin_next(unit);
      }
      fetch_next();
    } while (serve_port());
    refuse_deadlock();
    return std::move(timeline_);
  }

 private:
  Unit& unit_of(Module module) { return units_[static_cast<int>(module)]; }

  void fetch_next() {
    const size_t next = fetched_at_.size();
    if (fetch_.beats > 0 || next == program_.size()) return;
    if (next < fetch_window)
      fetch_ = {0, instruction_beats};
    else if (next - fetch_window < dispatched_at_.size())
      fetch_ = {dispatched_at_[next - fetch_window] + 1, instruction_beats};
  }

  bool dispatch() {
    const size_t next = dispatched_at_.size();
    if (next == fetched_at_.size()) return false;
    Unit& unit = unit_of(program_[next].module());
    int64_t when = fetched_at_[next] + queue_cycles;
    if (next > 0) when = std::max(when, dispatched_at_.back() + 1);
    if (unit.dispatched.size() >= command_queue) {
      const size_t leaver = unit.dispatched.size() - command_queue;
      if (leaver >= unit.begun) return false;
      when = std::max(when, timeline_[unit.dispatched[leaver]].begin + 1);
    }
    dispatched_at_.push_back(when);
    unit.dispatched.push_back(next);
    return true;
  }

  bool begin_next(Unit& unit) {
    if (unit.burst.beats > 0 || unit.begun == unit.dispatched.size()) return false;
    const uint32_t index = unit.dispatched[unit.begun];
    const Instruction& instruction = program_[index];
    if (tokens_.lacking(instruction)) return false;

    const Nest* nest = instruction.nest();
    int64_t begin =
        std::max(dispatched_at_[index] + queue_cycles, nest ? unit.takes_nest_at : unit.idle_at);
    tokens_.pop(instruction, [&](int64_t pushed_at) { begin = std::max(begin, pushed_at); });
    timeline_[index] = {instruction.module(), begin};
    ++unit.begun;

    if (nest) {
      const int64_t last_step = begin + std::max<int64_t>(nest->steps(), 1);
      end_last(unit, last_step + compute_pipeline);
      unit.takes_nest_at = last_step;
    } else if (const Transfer* transfer = instruction.transfer()) {
      const int64_t first_beat = begin + 1 + lead_cycles(instruction, *transfer);
      const int64_t beats = transfer->dram_entries() * config_.beats(transfer->memory);
      if (beats > 0)
        unit.burst = {first_beat, beats};
      else
        end_last(unit, first_beat + 1);
    } else {
      end_last(unit, begin + 1);
    }
    return true;
  }

  void end_last(Unit& unit, int64_t end) {
    const uint32_t index = unit.dispatched[unit.begun - 1];
    timeline_[index].end = unit.idle_at = unit.takes_nest_at = end;
    tokens_.push(program_[index], end);
  }

  // Lets the port's owner run until it is done or is outranked. False if nobody wants the port.
  bool serve_port() {
    int64_t outranked_at = never;
    const auto serve = [&](Burst& burst) {
      if (burst.from > now_) {
        outranked_at = std::min(outranked_at, burst.from);
        return false;
      }
      const int64_t beats = std::min(burst.beats, outranked_at - now_);
      now_ += beats;
      burst.beats -= beats;
      if (burst.beats == 0) burst.from = never;
      return true;
    };
    const auto last_answer = [&] { return now_ - 1 + config_.dram_latency; };

    for (const Module module : {Module::compute, Module::store, Module::load}) {
      Unit& unit = unit_of(module);
      if (!serve(unit.burst)) continue;
      // The instruction's last cycle is the one after the answer.
      if (unit.burst.beats == 0) end_last(unit, last_answer() + 2);
      return true;
    }
    if (serve(fetch_)) {
      if (fetch_.beats == 0) fetched_at_.push_back(last_answer());
      return true;
    }
    now_ = outranked_at;
    return now_ != never;
  }

  void refuse_deadlock() const {
    std::vector<uint32_t> stuck;
    for (const Unit& unit : units_)
      if (unit.begun < unit.dispatched.size()) stuck.push_back(unit.dispatched[unit.begun]);
    if (stuck.empty()) return;

    std::ranges::sort(stuck);
    const auto awaited = [&](uint32_t index) {
      return to_string(*tokens_.lacking(program_[index]));
    };
    std::string cause = fmt::format("deadlock: it waits for a token from {}", awaited(stuck[0]));
    for (const uint32_t index : std::span(stuck).subspan(1))
      cause += fmt::format(", while {} waits for one from {}", name_instruction(program_, index),
                           awaited(index));
    if (const size_t next = dispatched_at_.size(); next < program_.size())
      cause += fmt::format(
          ", and fetch has stopped at instruction {}, behind the {} that fill "
          "the {} module's queue",
          next, command_queue, to_string(program_[next].module()));
    throw Fault({.where = name_instruction(program_, stuck[0]),
                 .cause = cause,
                 .cure = "give each pop a push that does not wait for it"});
  }

  const Config& config_;
  std::span<const Instruction> program_;
  std::vector<Interval> timeline_;
  std::vector<int64_t> fetched_at_;
  std::vector<int64_t> dispatched_at_;
  std::array<Unit, all_modules.size()> units_;
  TokenQueues<int64_t> tokens_;
  Burst fetch_;
  int64_t now_ = 0;  // The port's first cycle that is not yet given away.
};

void check_ending(std::span<const Instruction> program) {
  const auto finish = std::ranges::find_if(
      program, [](const Instruction& one) { return std::holds_alternative<Finish>(one.op); });
  if (finish == program.end())
    throw Fault({.cause = "the program has no FINISH", .cure = "end it with one"});
  if (finish + 1 != program.end())
    throw Fault({.where = name_instruction(program, finish - program.begin()),
                 .cause = "instructions follow it",
                 .cure = "make it the last"});
}

}  // namespace

Profile model_cycles(const Config& config, std::span<const Instruction> program) {
  check_ending(program);
  return make_profile(config, program, CycleModel(config, program).run());
}

}  // namespace burnish::vta
