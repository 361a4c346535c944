#include "runtime/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "support/cpu.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

template <class NameOf>
std::string format_dims(const abi::Tensor& tensor, NameOf name_of) {
  std::vector<std::string> dims;
  for (const int64_t dim : std::span(tensor.shape, tensor.rank))
    dims.push_back(dim < 0 ? name_of(-1 - dim) : std::to_string(dim));
  return fmt::format("[{}]", fmt::join(dims, ","));
}

}  // namespace

Library::Library(const Path& path) : path_(path), library_(path) {}

const abi::Module& Library::description(std::string_view name) const {
  const std::string where = printable(path_.string());
  const std::string symbol =
      name.empty() ? std::string(abi::main_module) : fmt::format("{}{}", name, abi::module_suffix);
  const auto* module = static_cast<const abi::Module*>(library_.find(symbol));
  if (module == nullptr && !name.empty())
    throw UserError({.where = where,
                     .cause = fmt::format("it has no module called {}", quote(name)),
                     .cure = "use the --module-name that it was compiled with"});
  if (module == nullptr || module->version < 1)
    throw UserError({.where = where,
                     .cause = "it is not a library that Burnish compiled",
                     .cure = "make one with 'burnish compile'"});
  if (module->version > abi::version)
    throw UserError({.where = where,
                     .cause = fmt::format("it has ABI version {}, and this Burnish reads up to {}",
                                          module->version, abi::version),
                     .cure = "upgrade Burnish, or compile the model again"});
  return *module;
}

const abi::Module& Library::module(std::string_view name) const {
  const abi::Module& module = description(name);
  std::vector<std::string> missing = split(module.features, ",");
  std::erase_if(missing, [](const std::string& feature) {
    return std::ranges::binary_search(host_cpu().features, feature);
  });
  if (!missing.empty())
    throw UserError({.where = printable(path_.string()),
                     .cause = fmt::format("it needs {}, which this CPU lacks", quote_all(missing)),
                     .cure = "compile the model again on this machine, with --target llvm"});
  return module;
}

std::string format_input_shape(const abi::Module& module, const abi::Tensor& input) {
  return format_dims(input, [&](int64_t symbol) { return printable(module.symbols[symbol].name); });
}

std::string format_output_shape(const abi::Tensor& output) {
  return format_dims(output, [](int64_t /*symbol*/) { return std::string("?"); });
}

}  // namespace burnish
