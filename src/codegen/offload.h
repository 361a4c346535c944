// Code for the functions that run on the target's accelerator.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/program.h"
#include "target/target.h"

namespace burnish {

// It takes the function's buffers and symbols. The rest is as abi::Routine has it.
struct Routine {
  std::string name;
  Index blocks = 1;  // In terms of the function's symbols.
  int64_t threads = 1;
  int64_t shared_bytes = 0;
};

struct OffloadedCode {
  std::string code;
  std::vector<Routine> routines;  // In the order in which they run.
  std::string source;             // These two are for people.
  std::string assembly;
};

// As abi::Module names it.
std::string accelerator_name(const Target& target);

// From source to a routine's code.
using CompileCuda = std::function<std::string(std::string_view source)>;

// Throws a UserError if this machine lacks what compiles for the target's accelerator.
void require_compiler(const Target& target);

// Of the one of the program's functions that has this number. `compile_cuda` may stand in for
// NVRTC.
OffloadedCode compile_offloaded(const Program& program, int64_t function, const Target& target,
                                const CompileCuda& compile_cuda = nullptr);

}  // namespace burnish
