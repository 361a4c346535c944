// Code for the functions that run on the target's accelerator.
#pragma once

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

// Of the one of the program's functions that has this number.
OffloadedCode compile_offloaded(const Program& program, int64_t function, const Target& target);

}  // namespace burnish
