// Instructions as text.
#pragma once

#include <span>
#include <string>

#include "runtime/vta/isa.h"

namespace burnish::vta {

// "LOAD inp[0] <- dram[64] 3x14 stride 14 pad 1,0,1,1 pop:compute push:compute".
std::string to_string(const Instruction& instruction);
std::string to_string(const MicroOp& uop);

// A numbered line for each, with its module.
std::string disassemble(std::span<const Instruction> program);
std::string disassemble(std::span<const MicroOp> uops);

// "instruction 12 (GEMM ...)", for a Fault.
std::string name_instruction(std::span<const Instruction> program, size_t index);

}  // namespace burnish::vta
