// What each system's object files spell in a way of their own.
#pragma once

#include <string>

#include "support/path.h"
#include "support/platform.h"

namespace burnish::llvm {

std::string llvm_triple(Platform platform);

// Assembler text that every object needs.
std::string prelude(Platform platform);

// Assembler text that makes the contents of a file a read-only symbol, which a shared library does
// not export.
std::string embedding(System system, const std::string& name, const Path& file);

}  // namespace burnish::llvm
