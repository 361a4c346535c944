#include "codegen/vta/trace.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/instructions.h"

namespace burnish::vta {
namespace {

using Opcode = burnish::Instruction;
using Place = burnish::Load;

Memory scratchpad_of(Storage storage) {
  switch (storage) {
    case Storage::inputs: return Memory::inp;
    case Storage::weights: return Memory::wgt;
    case Storage::accumulators: return Memory::acc;
    default: throw InternalError("VTA has only its scratchpads");
  }
}

AluOp alu_op(Opcode opcode) {
  switch (opcode) {
    case Opcode::alu_min: return AluOp::min;
    case Opcode::alu_max: return AluOp::max;
    case Opcode::alu_add: return AluOp::add;
    case Opcode::alu_shift_right: return AluOp::shr;
    case Opcode::alu_mul: return AluOp::mul;
    default: throw InternalError("VTA has no such instruction");
  }
}

bool is_transfer(const Intrinsic& intrinsic) {
  return intrinsic.instruction == Opcode::dma_load || intrinsic.instruction == Opcode::dma_store;
}

// What one GEMM or ALU instruction can do: up to two serial loops, unrolled ones, and a step.
struct Steps {
  std::vector<const For*> serial;
  std::vector<const For*> unrolled;
  const Intrinsic* step = nullptr;
};

std::optional<Steps> as_steps(const Stmt& stmt) {
  Steps steps;
  const Stmt* inside = &stmt;
  for (const auto& [kind, loops] :
       {std::pair(LoopKind::serial, &steps.serial), std::pair(LoopKind::unrolled, &steps.unrolled)})
    for (const For* loop; (loop = inside->as<For>()) && loop->kind == kind; inside = &loop->body)
      loops->push_back(loop);
  steps.step = inside->as<Intrinsic>();
  if (!steps.step || is_transfer(*steps.step) || steps.serial.size() > 2) return std::nullopt;
  return steps;
}

// A thread's turn goes once along the modules, from load to store. While it waits for the later
// ones, the earlier ones have the other threads' turns to work on.
void interleave(std::vector<Operations> threads, Operations& program) {
  std::vector<size_t> done(threads.size());
  for (size_t before = SIZE_MAX; before != program.size();) {
    before = program.size();
    for (size_t i = 0; i < threads.size(); ++i) {
      Module reached = Module::load;
      for (size_t& next = done[i];
           next < threads[i].size() && threads[i][next].instruction.module() >= reached; ++next) {
        reached = threads[i][next].instruction.module();
        program.push_back(std::move(threads[i][next]));
      }
    }
  }
}

class Tracer {
 public:
  Tracer(const Function& function, std::span<const Executable::Home> homes, const Config& config)
      : config_(config) {
    for (size_t i = 0; i < homes.size(); ++i)
      addresses_.emplace(function.buffers[i], static_cast<int64_t>(homes[i].address));
    run(function.body);
  }

  Operations operations;

 private:
  struct Allocation {
    Memory scratchpad;
    int64_t first;
  };

  // Far quicker than substituting, which simplifies as it goes.
  int64_t value_of(const Index& index) const {
    int64_t sum = index.offset();
    for (const auto& [coefficient, atom] : index.terms()) sum += coefficient * value_of(atom);
    return sum;
  }

  int64_t value_of(const Atom& atom) const {
    if (atom->kind == AtomKind::var) return values_.at(Var(atom)).constant();
    int64_t result = value_of(atom->operands[0]);
    for (const Index& operand : std::span(atom->operands).subspan(1)) {
      const int64_t next = value_of(operand);
      switch (atom->kind) {
        case AtomKind::floor_div: result = floor_div(result, next).constant(); break;
        case AtomKind::mod: result = mod(result, next).constant(); break;
        case AtomKind::min: result = std::min(result, next); break;
        case AtomKind::max: result = std::max(result, next); break;
        default: result *= next;
      }
    }
    return result;
  }

  int64_t value_of(const Expr& x) const { return value_of(as_index(x).value()); }

  // The last two axes of a buffer are one entry.
  int64_t entries_before(const Place& place) const {
    int64_t entries = 0;
    for (size_t axis = 0; axis + 2 < place.indices.size(); ++axis)
      entries = entries * value_of(place.buffer.shape()[axis]) + value_of(place.indices[axis]);
    return entries;
  }

  uint32_t entry_of(const Place& place) const {
    return allocations_.at(place.buffer).first + entries_before(place);
  }

  void run(const Stmt& stmt) {
    if (const std::optional<Steps> steps = as_steps(stmt)) return issue(*steps);
    std::visit(
        Overloaded{[&](const Block& block) {
                     for (const Stmt& step : block.steps) run(step);
                   },
                   [&](const For& loop) { run_loop(loop); },
                   [&](const If& branch) {
                     run(as_boolean(substitute(branch.condition, values_)).value()
                             ? branch.then
                             : branch.otherwise);
                   },
                   [&](const Let& let) { run_with(let.var, value_of(let.position), let.body); },
                   [&](const Allocate& allocate) { run_in(allocate); },
                   [&](const Intrinsic& transfer) { issue(transfer); },
                   [](const auto&) { throw InternalError("VTA cannot run such a statement"); }},
        stmt.node().value);
  }

  void run_with(const Var& var, int64_t value, const Stmt& body) {
    values_.insert_or_assign(var, value);
    run(body);
  }

  void run_loop(const For& loop) {
    const int64_t extent = value_of(loop.extent);
    if (loop.kind != LoopKind::virtual_thread) {
      for (int64_t i = 0; i < extent; ++i) run_with(loop.var, i, loop.body);
      return;
    }
    Operations before = std::exchange(operations, {});
    const std::map<Memory, int64_t> outside = used_;
    std::vector<Operations> threads;
    for (int64_t i = 0; i < extent; ++i) {
      run_with(loop.var, i, loop.body);
      threads.push_back(std::exchange(operations, {}));
      used_ = most_used_;
    }
    used_ = outside;
    interleave(std::move(threads), before);
    operations = std::move(before);
  }

  // With room for its largest size, so that it lies in the same place each time.
  void run_in(const Allocate& allocate) {
    const Memory scratchpad = scratchpad_of(allocate.storage);
    const Shape& shape = allocate.buffer.shape();
    int64_t entries = 1;
    for (const Index& size : std::span(shape).first(shape.size() - 2))
      entries *= size.bounds().high;
    const int64_t first = used_[scratchpad];
    ensure(first + entries <= config_.depth(scratchpad), "a schedule fits the scratchpads");
    allocations_.insert_or_assign(allocate.buffer, Allocation{scratchpad, first});
    used_[scratchpad] = first + entries;
    most_used_[scratchpad] = std::max(most_used_[scratchpad], first + entries);
    run(allocate.body);
    used_[scratchpad] = first;
  }

  void issue(const Intrinsic& intrinsic) {
    const Place &near = intrinsic.places[0], &far = intrinsic.places[1];
    const bool is_load = intrinsic.instruction == Opcode::dma_load;
    Memory memory = is_load ? allocations_.at(near.buffer).scratchpad : Memory::out;
    if (memory == Memory::acc && far.buffer.dtype() == DType::i8) memory = Memory::acc8;
    std::array<uint32_t, 7> sizes{};
    for (size_t i = 0; i < intrinsic.values.size(); ++i)
      sizes.at(i) = value_of(intrinsic.values[i]);
    const auto [rows, columns, stride, above, below, left, right] = sizes;
    const auto dram_base = static_cast<uint32_t>(
        addresses_.at(far.buffer) / config_.entry_bytes(memory) + entries_before(far));
    // The stride of one row need not fit its field.
    const Transfer transfer{
        memory, entry_of(near), dram_base, rows, columns, rows > 1 ? stride : columns,
        above,  below,          left,      right};
    operations.push_back({is_load ? Instruction{Load{transfer}} : Instruction{Store{transfer}}});
  }

  MicroOp micro_op(const Intrinsic& step) const {
    std::array<uint32_t, 3> entries{};
    for (size_t i = 0; i < step.places.size(); ++i) entries.at(i) = entry_of(step.places[i]);
    return {entries[0], entries[1], entries[2]};
  }

  // Each place moves by the same amount at every turn of a loop.
  Loop measure(const For& loop, const Intrinsic& step, const MicroOp& first) {
    const auto count = static_cast<uint32_t>(value_of(loop.extent));
    if (count == 1) return {};
    values_.at(loop.var) = 1;
    const MicroOp second = micro_op(step);
    values_.at(loop.var) = 0;
    return {count, second.dst - first.dst, second.src - first.src, second.wgt - first.wgt};
  }

  void issue(const Steps& steps) {
    const Intrinsic& step = *steps.step;
    for (const auto* loops : {&steps.serial, &steps.unrolled})
      for (const For* loop : *loops) values_.insert_or_assign(loop->var, 0);
    const MicroOp first = micro_op(step);
    Nest nest;
    if (!steps.serial.empty()) nest.inner = measure(*steps.serial.back(), step, first);
    if (steps.serial.size() == 2) nest.outer = measure(*steps.serial.front(), step, first);

    std::vector<MicroOp> uops{first};
    for (const For* unrolled : steps.unrolled) {
      const Loop loop = measure(*unrolled, step, first);
      for (const MicroOp& uop : std::exchange(uops, {}))
        for (uint32_t i = 0; i < loop.count; ++i)
          uops.push_back({uop.dst + i * loop.dst, uop.src + i * loop.src, uop.wgt + i * loop.wgt});
    }

    Instruction instruction;
    if (step.instruction == Opcode::gemm || step.instruction == Opcode::clear)
      instruction.op = Gemm{nest, /*reset=*/step.instruction == Opcode::clear};
    else if (step.values.empty())
      instruction.op = Alu{nest, alu_op(step.instruction)};
    else
      instruction.op = Alu{nest, alu_op(step.instruction), /*use_imm=*/true,
                           static_cast<int16_t>(value_of(step.values[0]))};
    operations.push_back({instruction, std::move(uops)});
  }

  const Config& config_;
  Substitution values_;
  std::map<Buffer, int64_t> addresses_;
  std::map<Buffer, Allocation> allocations_;
  std::map<Memory, int64_t> used_;
  std::map<Memory, int64_t> most_used_;
};

}  // namespace

Operations trace(const Function& function, std::span<const Executable::Home> homes,
                 const Config& config) {
  return Tracer(function, homes, config).operations;
}

}  // namespace burnish::vta
