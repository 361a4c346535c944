// A whole compiled model, just before code generation.
//
// Every thread runs the host program, and keeps its own copy of the variables. They all read the
// same memory after the same barriers, so they all take the same path.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ir/stmt.h"

namespace burnish {

// A condition on the symbols that a run must meet, with what to tell the user if it does not.
struct Requirement {
  Expr condition;
  std::string message;
};

// A place in an input, an output, a region or the weights.
struct Address {
  Buffer buffer;
  Index offset_bytes;
};

namespace host {

struct Action;
using Actions = std::vector<Action>;

struct Run {
  int step;
};

// Computes all the values, and then sets all the variables.
struct Assign {
  std::vector<std::pair<Var, Index>> values;
};

// Sets a variable from an i64 or a boolean that a kernel computed.
struct Read {
  Var var;
  Address from;
  DType dtype;
};

// Ends the run if the requirement of this number is broken.
struct Check {
  int requirement;
};

// Asks the caller for room for a region that lies in a slot. What it held is lost.
struct Reserve {
  Buffer region;
  Index bytes;
};

struct Branch {
  Expr condition;
  Actions then;
  Actions otherwise;
};

struct While {
  Expr condition;
  Actions body;
};

// Hands the caller an output whose shape was not known at the start.
struct Deliver {
  int output;
  Address from;
};

struct Action {
  std::variant<Run, Assign, Read, Check, Reserve, Branch, While, Deliver> value;
};

}  // namespace host

// Working memory. A region lies in the arena if its size follows from the inputs' shapes, and
// otherwise in one of the slots that the caller grows on request.
struct Region {
  Buffer buffer;
  Index offset_bytes;
  std::optional<int> slot;
};

// All of a program but its kernels and their weights.
struct HostProgram {
  std::vector<Var> symbols;  // Those that the inputs give.
  std::vector<Requirement> requirements;
  std::vector<int> entry_checks;  // The requirements that are checked before a run.
  // Dense, and named as the model names them. An input's dimensions are constants or symbols.
  std::vector<Buffer> inputs;
  std::vector<Buffer> outputs;
  // Places that depend on the symbols. Each may use those before it.
  std::vector<std::pair<Var, Index>> offsets;
  Index arena_bytes;
  int slot_count = 0;
  std::vector<Region> regions;
  host::Actions body;

  // Whether `index` has a value before the run starts.
  bool is_known_at_entry(const Index& index) const;
  bool is_delivered(const Buffer& output) const;
  // Those of the first output, then of the second, and so on. One that the run decides is -1.
  Indices output_dims() const;
};

// One call of a kernel, and what a profile says about it.
struct Step {
  int function;
  std::vector<Address> buffers;
  Indices symbols;
  std::string name;
  std::string kernel;
  std::string schedule;
  int64_t flops;
};

// One module of a library.
struct Program {
  std::string name;  // A C identifier.
  HostProgram host;
  Buffer weights;  // Bytes.
  Index scratch_bytes;
  std::vector<Function> functions;
  std::vector<Step> steps;
};

}  // namespace burnish
