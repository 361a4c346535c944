// A program as one module of a library, in the form that runtime/abi.h describes.
#pragma once

#include <optional>

#include "codegen/llvm/module.h"
#include "ir/program.h"

namespace burnish::llvm {

// `weights` is the file to embed, if any. The main module is the one that a runtime finds unnamed.
void emit_program(Module& module, const Program& program, const std::optional<Path>& weights,
                  bool is_main);

}  // namespace burnish::llvm
