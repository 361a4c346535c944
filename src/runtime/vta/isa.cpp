#include "runtime/vta/isa.h"

#include <fmt/format.h>

#include <type_traits>

#include "runtime/vta/layout.h"

namespace burnish::vta {
namespace {

// In the order of Instruction::op's alternatives.
enum class Opcode : uint8_t { load = 0, store = 1, gemm = 2, alu = 4, finish = 3 };
constexpr Opcode opcodes[] = {Opcode::load, Opcode::store, Opcode::gemm, Opcode::alu,
                              Opcode::finish};

struct WordWriter {
  Word word{};
  Cursor cursor;

  void put(std::string_view name, uint64_t value, int bits) {
    if (value >> bits != 0)
      throw Fault({.cause = fmt::format("{} is {}, and has {} bits", name, value, bits)});
    const int position = cursor.take(bits);
    word[position / 64] |= value << position % 64;
  }

  void put_fields(const Config& config, auto fields) {
    visit_fields(config, fields, [this](std::string_view name, auto value, int bits) {
      put(name, static_cast<uint64_t>(value), bits);
    });
  }
};

struct WordReader {
  Word word;
  Cursor cursor;

  uint64_t get(int bits) {
    const int position = cursor.take(bits);
    return word[position / 64] >> position % 64 & ((uint64_t{1} << bits) - 1);
  }

  template <class Fields>
  Fields get_fields(const Config& config) {
    Fields fields;
    visit_fields(config, fields, [this](std::string_view, auto& value, int bits) {
      value = static_cast<std::remove_reference_t<decltype(value)>>(get(bits));
    });
    return fields;
  }
};

void check_meaning(const Instruction& instruction) {
  const auto refuse = [](std::string cause) { throw Fault({.cause = std::move(cause)}); };
  if (const Transfer* transfer = instruction.transfer()) {
    const bool stores = std::holds_alternative<Store>(instruction.op);
    if (transfer->memory > Memory::acc8)
      refuse(fmt::format("there is no memory {}", static_cast<int>(transfer->memory)));
    if (stores != (transfer->memory == Memory::out))
      refuse(fmt::format("there is no {} of {}", stores ? "STORE" : "LOAD",
                         to_string(transfer->memory)));
    if (stores && transfer->sram_entries() != transfer->dram_entries())
      refuse("a STORE cannot pad");
  }
  if (const Alu* alu = std::get_if<Alu>(&instruction.op); alu && alu->op > AluOp::mul)
    refuse(fmt::format("the ALU has no operation {}", static_cast<int>(alu->op)));

  const Tokens& tokens = instruction.tokens;
  if (instruction.module() == Module::load && (tokens.pop_prev || tokens.push_prev))
    refuse("no module comes before the load module, to share a token with");
  if (instruction.module() == Module::store && (tokens.pop_next || tokens.push_next))
    refuse("no module comes after the store module, to share a token with");
}

template <class To, class From>
std::vector<To> convert_each(std::span<const From> program, const auto& convert) {
  std::vector<To> converted;
  converted.reserve(program.size());
  try {
    for (const From& instruction : program) converted.push_back(convert(instruction));
  } catch (const Fault& fault) {
    throw Fault({.where = fmt::format("instruction {}", converted.size()),
                 .cause = fault.diagnosis().cause});
  }
  return converted;
}

}  // namespace

std::string_view to_string(Module module) {
  constexpr std::string_view names[] = {"load", "compute", "store"};
  return names[static_cast<int>(module)];
}

Module Instruction::module() const {
  if (std::holds_alternative<Store>(op)) return Module::store;
  const Load* load = std::get_if<Load>(&op);
  const bool operand = load && (load->memory == Memory::inp || load->memory == Memory::wgt);
  return operand ? Module::load : Module::compute;
}

const Transfer* Instruction::transfer() const {
  if (const Load* load = std::get_if<Load>(&op)) return load;
  return std::get_if<Store>(&op);
}

const Nest* Instruction::nest() const {
  if (const Gemm* gemm = std::get_if<Gemm>(&op)) return &gemm->nest;
  const Alu* alu = std::get_if<Alu>(&op);
  return alu ? &alu->nest : nullptr;
}

Word encode(const Config& config, const Instruction& instruction) {
  check_meaning(instruction);
  WordWriter writer;
  writer.put("the opcode", static_cast<uint64_t>(opcodes[instruction.op.index()]), opcode_bits);
  writer.put_fields(config, instruction.tokens);
  std::visit([&](const auto& op) { writer.put_fields(config, op); }, instruction.op);
  return writer.word;
}

uint32_t encode(const Config& config, const MicroOp& uop) {
  WordWriter writer;
  writer.put_fields(config, uop);
  return writer.word[0];
}

Instruction decode(const Config& config, const Word& word) {
  WordReader reader{word};
  const uint64_t opcode = reader.get(opcode_bits);
  Instruction instruction{.tokens = reader.get_fields<Tokens>(config)};
  switch (static_cast<Opcode>(opcode)) {
    case Opcode::load: instruction.op = reader.get_fields<Load>(config); break;
    case Opcode::store: instruction.op = reader.get_fields<Store>(config); break;
    case Opcode::gemm: instruction.op = reader.get_fields<Gemm>(config); break;
    case Opcode::alu: instruction.op = reader.get_fields<Alu>(config); break;
    case Opcode::finish: instruction.op = Finish{}; break;
    default: throw Fault({.cause = fmt::format("there is no opcode {}", opcode)});
  }
  check_meaning(instruction);
  return instruction;
}

MicroOp decode_uop(const Config& config, uint32_t bits) {
  return WordReader{{bits, 0}}.get_fields<MicroOp>(config);
}

std::vector<Word> encode(const Config& config, std::span<const Instruction> program) {
  return convert_each<Word>(program, [&](const Instruction& one) { return encode(config, one); });
}

std::vector<Instruction> decode(const Config& config, std::span<const Word> program) {
  return convert_each<Instruction>(program, [&](const Word& one) { return decode(config, one); });
}

}  // namespace burnish::vta
