// From programs to a library: the one way to code that runs.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "codegen/assemble.h"
#include "codegen/link.h"
#include "target/target.h"

namespace burnish {

class ParamsWriter;

// Code reaches its constants by 32-bit offsets, so they cannot be much larger.
inline constexpr int64_t most_embedded_bytes = int64_t{1} << 30;

struct LibraryOptions {
  bool is_static = false;
  // Without them, whoever runs a module passes its weights in.
  bool embeds_weights = true;
  // If set, it receives the weights instead. Committing it is left to the caller.
  ParamsWriter* params = nullptr;
  // If set, these receive the optimised LLVM IR and the assembly code.
  std::string* llvm_ir = nullptr;
  std::string* assembly = nullptr;  // The accelerator's, and then the CPU's.
  std::string* source = nullptr;    // If set, it receives that of the accelerator's code.
  // If set, it stands in for emit_object(). The weights must be left out then, and nothing is
  // dumped.
  std::function<std::string(std::string_view input)> emit;
  bool emits_cuda = false;  // That gets the CUDA source too, so a kernel that spills is refused.
};

// Writes a library with one module for each program. Several threads may call this at once.
void build_library(std::span<const Assembly> modules, const Target& target,
                   const std::filesystem::path& output, const LibraryOptions& options = {});

// Optimises LLVM's bitcode, and gives the bytes of an object file. For CUDA source it gives a
// routine's code, and refuses one that spills registers.
std::string emit_object(const Target& target, std::string_view input);

std::string llvm_version();

}  // namespace burnish
