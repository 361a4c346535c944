// A program as one module of a library, in the form that runtime/abi.h describes.
#pragma once

#include <optional>

#include "codegen/llvm/module.h"
#include "codegen/offload.h"
#include "ir/program.h"

namespace burnish::llvm {

// With neither, whoever runs the module passes its weights in.
struct WeightsPlace {
  std::optional<Path> file_to_embed;
  std::optional<std::string> params_hash;
};

// `codes` has one for each function. The main module is the one that a runtime finds unnamed.
void emit_program(Module& module, const Program& program, std::span<const OffloadedCode> codes,
                  const WeightsPlace& weights, bool is_main);

}  // namespace burnish::llvm
