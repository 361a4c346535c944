#include "codegen/library.h"

#include <fmt/format.h>

#include "codegen/gpu/nvrtc.h"
#include "codegen/llvm/program.h"
#include "runtime/params.h"
#include "support/parallel.h"
#include "target/gpu.h"

namespace burnish {
namespace {

constexpr std::string_view bitcode_magic = "BC\xC0\xDE";

template <class File>
void write_weights(const Assembly& assembly, File& file) {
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
}

}  // namespace

void build_library(std::span<const Assembly> modules, const Target& target,
                   const std::filesystem::path& output, const LibraryOptions& options) {
  ensure(!options.params || modules.size() == 1, "a .params file serves one module");
  const TempDir folder;
  llvm::Module module(target, options.is_static);
  for (const Assembly& assembly : modules) {
    llvm::WeightsPlace weights;
    if (options.params) {
      write_weights(assembly, *options.params);
      weights.params_hash = options.params->finish();
    } else if (options.embeds_weights) {
      AtomicFile file(
          weights.file_to_embed.emplace(folder.path() / (assembly.program.name + ".weights")));
      write_weights(assembly, file);
      file.commit();
    }
    const std::vector<Function>& functions = assembly.program.functions;
    std::vector<OffloadedCode> codes(functions.size());
    for_each_in_parallel(std::ssize(functions), [&](int64_t i) {
      if (functions[i].is_offloaded)
        codes[i] = compile_offloaded(assembly.program, i, target,
                                     options.emits_cuda ? options.emit : nullptr);
    });
    for (const OffloadedCode& code : codes) {
      if (options.source) *options.source += code.source;
      if (options.assembly) *options.assembly += code.assembly;
    }
    llvm::emit_program(module, assembly.program, codes, weights,
                       !options.is_static && &assembly == &modules.front());
  }
  const Path object = folder.path() / (modules.front().program.name + ".o");
  if (options.emit) {
    write_file(object, options.emit(module.bitcode()));
  } else {
    module.optimize();
    if (options.llvm_ir) *options.llvm_ir = module.text();
    if (options.assembly) *options.assembly += module.assembly();
    write_file(object, module.object());
  }
  if (options.is_static)
    make_static_library(target.system, object, output);
  else
    link_shared_library(target.platform(), object, output);
}

std::string emit_object(const Target& target, std::string_view input) {
  if (target.gpu && !input.starts_with(bitcode_magic)) {
    gpu::CudaObject object = gpu::compile_cuda(std::string(input), target.gpu->arch);
    if (object.spilled_bytes > 0)
      throw std::runtime_error(
          fmt::format("it spills {} bytes of registers", object.spilled_bytes));
    return std::move(object.code);
  }
  llvm::Module module(target);
  module.load(input);
  module.optimize();
  return module.object();
}

std::string llvm_version() {
  unsigned major = 0, minor = 0, patch = 0;
  LLVMGetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

}  // namespace burnish
