// A whole compiled model, just before code generation.
#pragma once

#include <string>
#include <vector>

#include "ir/stmt.h"

namespace burnish {

// A condition on the symbols that a run must meet, with what to tell the user if it does not.
struct Requirement {
  Expr condition;
  std::string message;
};

struct StepInfo {
  std::string name;
  std::string kernel;
  std::string schedule;
  int64_t flops;
};

// One module of a library: a host program of kernel calls over three kinds of memory.
struct Program {
  std::string name;  // A C identifier.
  std::vector<Var> symbols;
  std::vector<Requirement> requirements;
  // Dense, and named as the model names them. An input's dimensions are constants or symbols.
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  Buffer weights;  // Bytes.
  Buffer arena;    // Bytes. Its size may use `offsets`.
  // Sizes and places that depend on the symbols. Each may use those before it.
  std::vector<std::pair<Var, Index>> offsets;
  Index scratch_bytes;
  std::vector<Function> functions;
  std::vector<StepInfo> steps;
  Stmt body;
};

}  // namespace burnish
