// From programs to a shared library: the one way to code that runs.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "codegen/assemble.h"
#include "codegen/link.h"
#include "target/target.h"

namespace burnish {

struct LibraryOptions {
  // Without them, whoever runs a module passes its weights in.
  bool embeds_weights = true;
  // If set, these receive the optimised LLVM IR and the assembly code.
  std::string* llvm_ir = nullptr;
  std::string* assembly = nullptr;
};

// Writes a library with one module for each program. Several threads may call this at once.
void build_library(std::span<const Assembly> modules, const Target& target,
                   const std::filesystem::path& output, const LibraryOptions& options = {});

std::string llvm_version();

}  // namespace burnish
