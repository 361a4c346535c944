// What a compiled library exports: the contract between generated code and the runtime.
//
// A library holds one or more modules. Each is a constant `abi::Module` named `<name>_module`, and
// in a shared library the first is also `burnish_module`. A library has no initialisers and imports
// nothing, so loading one and reading its module runs none of its code.
//
// Users keep libraries, so this layout only grows at its end, under a new `abi::version`.
#pragma once

#include <cstdint>
#include <string_view>

namespace burnish::abi {

// A module that has no accelerator says `cpu_version`, so that runtimes of that one load it.
inline constexpr int64_t cpu_version = 1;
inline constexpr int64_t version = 2;
inline constexpr std::string_view module_suffix = "_module";
inline constexpr std::string_view main_module = "burnish_module";

// The alignment of the weights and of the arena.
inline constexpr int64_t alignment_bytes = 64;

// Every thread calls `wait` after each phase of a kernel, the last one included, and leaves it when
// all have arrived. `step` indexes Module::steps, so a barrier that reads a clock is a profiler.
struct Barrier {
  void (*wait)(Barrier* self, int64_t thread, int64_t step);
};

// The step of a meeting that belongs to no kernel.
inline constexpr int64_t no_step = -1;

// Code for an accelerator. A kernel is one routine, or several in turn, which share their code.
struct Routine {
  const char* name;
  const char* code;  // In the accelerator's own form. A zero byte follows it.
  int64_t code_bytes;
  int64_t buffer_count;
  int64_t symbol_count;
  int64_t threads;       // In each block.
  int64_t shared_bytes;  // For each block.
};

// What a module with routines asks of their driver. Only thread 0 calls these.
struct Accelerator {
  // Runs one of Module::routines, at the latest before the next call of `lend`, or the run's end.
  void (*launch)(Accelerator* self, int64_t step, int64_t routine, int64_t blocks,
                 void* const* buffers, const int64_t* symbols);
  // A GPU has memory of its own, which all the addresses in `args` and in slots lie in, the scratch
  // memory's apart. These bring bytes from it for the CPU's sake, and put back those that it wrote.
  // Null ends the run.
  void* (*lend)(Accelerator* self, void* address, int64_t bytes, int64_t is_written);
  void (*take_back)(Accelerator* self, int64_t step);
};

// What a module asks of its caller when sizes or checks depend on the data. Only thread 0 calls
// these.
struct Caller {
  // Module::slot_count addresses.
  void** slots;
  // Points the slot at this many aligned bytes, in any state. Null there ends the run.
  void (*reserve)(Caller* self, int64_t slot, int64_t bytes);
  // Hands over an output that `resolve` could not size. The elements last until the next run.
  void (*deliver)(Caller* self, int64_t output, const void* elements, const int64_t* shape);
  // Ends the run: one of Module::requirements is broken.
  void (*refuse)(Caller* self, int64_t requirement);
  Accelerator* accelerator;  // Since version 2.
};

// The positions in an entry point's `args`.
enum Arg : uint8_t {
  weights_arg,       // Module::weights, or a copy of them.
  arena_arg,         // Sizes::arena_bytes, in any state.
  scratch_arg,       // Sizes::scratch_bytes for each thread, in any state.
  symbols_arg,       // An int64_t for each of Module::symbols.
  caller_arg,        // A Caller.
  first_tensor_arg,  // The inputs and then the outputs: dense, row-major and not overlapping.
};

// Each of `count` threads calls this at once. With one thread, `barrier` may be null.
using Entry = void (*)(void* const* args, int64_t thread, int64_t count, Barrier* barrier);

// The positions in what `Module::resolve` writes.
enum Size : uint8_t {
  broken_requirement,  // -1, or the first of Module::requirements that the symbols break.
  arena_bytes,
  scratch_bytes,  // A multiple of the alignment.
  // Every dimension of the first output, then of the second, and so on. An output with one of -1 is
  // delivered, and its place in `args` is not used.
  first_dim,
};

using Resolve = void (*)(const int64_t* symbols, int64_t* sizes);

// A dimension of `size` below zero is known only at run time. An input's is the symbol numbered
// `-1 - size`; an output's comes from `resolve`.
struct Tensor {
  const char* name;
  int64_t dtype;  // A DType.
  int64_t rank;
  const int64_t* shape;
};

// A dimension that the inputs give at run time, within the limits.
struct Symbol {
  const char* name;
  int64_t typical;  // The size that the schedules were chosen for.
  int64_t least;
  int64_t most;
};

// One call of a kernel.
struct Step {
  const char* name;      // The model's node, as the model spells it.
  const char* kernel;    // Its operators and sizes.
  const char* schedule;  // Its family and knobs.
  int64_t flops;         // At the typical sizes.
};

struct Module {
  int64_t version;
  const char* target;    // The target string.
  const char* features;  // What the CPU must have: LLVM's names, separated by commas.
  int64_t threads;       // What the schedules were chosen for. Any count runs.
  Entry entry;
  Resolve resolve;
  const void* weights;  // Null when the caller supplies them, as the tuner does.
  int64_t weights_bytes;
  int64_t input_count;
  const Tensor* inputs;
  int64_t output_count;
  const Tensor* outputs;
  int64_t symbol_count;
  const Symbol* symbols;
  int64_t requirement_count;
  const char* const* requirements;  // What is wrong when each is broken.
  int64_t step_count;
  const Step* steps;
  int64_t slot_count;
  const char* params_hash;  // Null, unless the weights are in the file that params.h describes.

  // Since version 2.
  const char* accelerator;  // "cuda", "opencl" or "vta".
  int64_t routine_count;
  const Routine* routines;
};

}  // namespace burnish::abi
