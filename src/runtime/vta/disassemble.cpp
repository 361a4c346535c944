#include "runtime/vta/disassemble.h"

#include <fmt/format.h>

namespace burnish::vta {
namespace {

std::string spell_shape(const Transfer& transfer) {
  std::string text = fmt::format("{}x{}", transfer.y_size, transfer.x_size);
  if (transfer.y_size > 1) text += fmt::format(" stride {}", transfer.x_stride);
  if (transfer.sram_entries() != transfer.dram_entries())
    text += fmt::format(" pad {},{},{},{}", transfer.y_pad_0, transfer.y_pad_1, transfer.x_pad_0,
                        transfer.x_pad_1);
  return text;
}

std::string spell(const Nest& nest) {
  std::string text = fmt::format("uop[{}:{}]", nest.uop_begin, nest.uop_end);
  for (const Loop& loop : {nest.outer, nest.inner}) {
    if (loop.count == 1) continue;
    text += fmt::format(" for {} (dst+{}", loop.count, loop.dst);
    if (loop.src != 0) text += fmt::format(" src+{}", loop.src);
    if (loop.wgt != 0) text += fmt::format(" wgt+{}", loop.wgt);
    text += ')';
  }
  return text;
}

std::string spell(const Load& load) {
  if (load.x_size == 0) return "LOAD nothing";
  return fmt::format("LOAD {}[{}] <- dram[{}] {}", to_string(load.memory), load.sram_base,
                     load.dram_base, spell_shape(load));
}

std::string spell(const Store& store) {
  if (store.x_size == 0) return "STORE nothing";
  return fmt::format("STORE out[{}] -> dram[{}] {}", store.sram_base, store.dram_base,
                     spell_shape(store));
}

std::string spell(const Gemm& gemm) {
  if (gemm.nest.steps() == 0) return "GEMM nothing";
  return fmt::format("GEMM {}{}", gemm.reset ? "reset " : "", spell(gemm.nest));
}

std::string spell(const Alu& alu) {
  constexpr std::string_view names[] = {"min", "max", "add", "shr", "mul"};
  return fmt::format("ALU {} {} {}", names[static_cast<int>(alu.op)],
                     alu.use_imm ? std::to_string(alu.imm) : "src", spell(alu.nest));
}

std::string spell(const Finish&) { return "FINISH"; }

}  // namespace

std::string to_string(const Instruction& instruction) {
  std::string text = std::visit([](const auto& op) { return spell(op); }, instruction.op);
  const bool in_middle = instruction.module() == Module::compute;
  const auto add = [&](bool has, std::string_view verb, Module beside_compute) {
    if (!has) return;
    text += fmt::format(" {}:{}", verb, to_string(in_middle ? beside_compute : Module::compute));
  };
  add(instruction.tokens.pop_prev, "pop", Module::load);
  add(instruction.tokens.pop_next, "pop", Module::store);
  add(instruction.tokens.push_prev, "push", Module::load);
  add(instruction.tokens.push_next, "push", Module::store);
  return text;
}

std::string to_string(const MicroOp& uop) {
  return fmt::format("dst {} src {} wgt {}", uop.dst, uop.src, uop.wgt);
}

std::string disassemble(std::span<const Instruction> program) {
  std::string text;
  for (size_t i = 0; i < program.size(); ++i)
    text +=
        fmt::format("{:5}  {:7}  {}\n", i, to_string(program[i].module()), to_string(program[i]));
  return text;
}

std::string disassemble(std::span<const MicroOp> uops) {
  std::string text;
  for (size_t i = 0; i < uops.size(); ++i) text += fmt::format("{:5}  {}\n", i, to_string(uops[i]));
  return text;
}

std::string name_instruction(std::span<const Instruction> program, size_t index) {
  return fmt::format("instruction {} ({})", index, to_string(program[index]));
}

}  // namespace burnish::vta
