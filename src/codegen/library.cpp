#include "codegen/library.h"

#include <fmt/core.h>

#include "codegen/llvm/program.h"

namespace burnish {
namespace {

void write_weights(const Assembly& assembly, const Path& path) {
  AtomicFile file(path);
  int64_t written = 0;
  const auto fill_to = [&](int64_t offset) {
    file.append(std::vector<std::byte>(offset - written));
    written = offset;
  };
  for (const Weight& weight : assembly.weights) {
    fill_to(weight.offset_bytes);
    const Tensor tensor = weight.make();
    file.append(tensor.bytes());
    written += std::ssize(tensor.bytes());
  }
  fill_to(assembly.program.weights.span_bytes().constant());
  file.commit();
}

}  // namespace

void build_library(std::span<const Assembly> modules, const Target& target,
                   const std::filesystem::path& output, const LibraryOptions& options) {
  const TempDir folder;
  llvm::Module module(target);
  for (const Assembly& assembly : modules) {
    std::optional<Path> weights;
    if (options.embeds_weights) {
      weights = folder.path() / (assembly.program.name + ".weights");
      write_weights(assembly, *weights);
    }
    llvm::emit_program(module, assembly.program, weights, &assembly == &modules.front());
  }
  module.optimize();
  if (options.llvm_ir) *options.llvm_ir = module.text();
  if (options.assembly) *options.assembly = module.assembly();
  const Path object = folder.path() / "library.o";
  module.write_object(object);
  link_shared_library({object}, output);
}

std::string llvm_version() {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

}  // namespace burnish
