#include "codegen/vta/compile.h"

#include <fmt/format.h>

#include "codegen/vta/reuse.h"
#include "codegen/vta/tokens.h"
#include "codegen/vta/trace.h"
#include "ir/effects.h"
#include "runtime/vta/disassemble.h"
#include "target/vta/vta.h"

namespace burnish::vta {
namespace {

// The micro-ops lie below the buffers, in so much room.
constexpr uint64_t first_buffer_address = uint64_t{1} << 26;

// An address counts in entries, and none is larger.
constexpr uint64_t buffer_alignment = 4096;

std::vector<Executable::Home> lay_out_dram(const Function& function) {
  std::vector<Executable::Home> homes;
  uint64_t address = first_buffer_address;
  for (const Buffer& buffer : function.buffers) {
    const uint64_t bytes = buffer.span_bytes().constant();
    homes.push_back({address, bytes, writes_to(function.body, buffer)});
    address += (bytes + buffer_alignment - 1) / buffer_alignment * buffer_alignment;
  }
  return homes;
}

std::string listing(const Function& function, std::span<const Executable::Home> homes,
                    std::span<const Instruction> program, std::span<const MicroOp> uops) {
  std::string text = fmt::format("# VTA routine {}\n", function.name);
  for (size_t i = 0; i < homes.size(); ++i)
    text += fmt::format("# {}: {} bytes at {:#x}\n", function.buffers[i].name(),
                        homes[i].size_bytes, homes[i].address);
  return fmt::format("{}{}# Its micro-ops\n{}\n", text, disassemble(program), disassemble(uops));
}

}  // namespace

OffloadedCode compile(const Function& function, const Vta& vta) {
  const Config& config = vta.config;
  Executable executable{config, vta.model, lay_out_dram(function)};
  Operations operations = trace(function, executable.homes, config);
  drop_repeated_loads(operations);
  const std::vector<MicroOp> uops = place_micro_ops(operations, config);
  ensure(uops.size() * sizeof(uint32_t) <= first_buffer_address, "the micro-ops have room");
  operations.push_back({{Finish()}});
  insert_tokens(operations, config);

  std::vector<Instruction> program;
  for (const Operation& operation : operations) program.push_back(operation.instruction);
  try {
    executable.program = encode(config, program);
    for (const MicroOp& uop : uops) executable.uops.push_back(encode(config, uop));
  } catch (const Fault& fault) {
    throw InternalError(fault.what());
  }
  return {.code = to_bytes(executable),
          .routines = {{function.name}},
          .assembly = listing(function, executable.homes, program, uops)};
}

}  // namespace burnish::vta
