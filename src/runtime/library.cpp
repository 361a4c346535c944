#include "runtime/library.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "support/cpu.h"
#include "support/error.h"
#include "support/library_format.h"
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

DynamicLibrary load_checked(const Path& path) {
  const MappedFile file(path);
  return at_place(name_of(path), [&] {
    require_loadable(file.text());
    return DynamicLibrary::open(path);
  });
}

}  // namespace

Library::Library(const Path& path) : name_(name_of(path)), library_(load_checked(path)) {}

Library::Library(std::string_view contents, std::string name)
    : name_(std::move(name)), library_(at_place(name_, [&] {
        require_loadable(contents);
        return DynamicLibrary::from_bytes(contents);
      })) {}

const abi::Module& Library::description(std::string_view name) const {
  const std::string symbol =
      name.empty() ? std::string(abi::main_module) : fmt::format("{}{}", name, abi::module_suffix);
  const auto* module = static_cast<const abi::Module*>(library_.find(symbol));
  at_place(name_, [&] {
    if (module == nullptr && name.empty()) throw foreign_library();
    if (module == nullptr)
      throw UserError({.cause = fmt::format("it has no module called {}", quote(name)),
                       .cure = "use the --module-name that it was compiled with"});
    require_readable(*module);
  });
  return *module;
}

const abi::Module& Library::module(std::string_view name) const {
  const abi::Module& module = description(name);
  at_place(name_, [&] { require_runnable(module); });
  return module;
}

void require_readable(const abi::Module& module) {
  if (module.version < 1) throw foreign_library();
  if (module.version > abi::version)
    throw UserError({.cause = fmt::format("it has ABI version {}, and this Burnish reads up to {}",
                                          module.version, abi::version),
                     .cure = "upgrade Burnish, or compile the model again"});
}

void require_runnable(const abi::Module& module) {
  std::vector<std::string> missing = split(module.features, ",");
  std::erase_if(missing, [](const std::string& feature) {
    return std::ranges::binary_search(host_cpu().features, feature);
  });
  if (!missing.empty())
    throw UserError({.cause = fmt::format("it needs {}, which this CPU lacks", quote_all(missing)),
                     .cure = "compile the model with a --target that names this CPU"});
  if (std::string_view(module.features).find("amx-tile") != std::string_view::npos &&
      !ask_for_tiles())
    throw UserError({.cause = "it needs AMX's tile registers, which the system withholds",
                     .cure = "tune the model on this machine"});
}

int64_t find_port(std::span<const abi::Tensor> ports, std::string_view name,
                  std::string_view noun) {
  for (const abi::Tensor& port : ports)
    if (port.name == name) return &port - ports.data();
  std::vector<std::string> names;
  for (const abi::Tensor& port : ports) names.emplace_back(port.name);
  throw UserError({.cause = fmt::format("the model has no {} called {}", noun, quote(name)),
                   .cure = "it has " + (names.empty() ? "none" : quote_all(names))});
}

std::string format_input_shape(const abi::Module& module, const abi::Tensor& input) {
  return format_dims(input, [&](int64_t symbol) { return printable(module.symbols[symbol].name); });
}

std::string format_output_shape(const abi::Tensor& output) {
  return format_dims(output, [](int64_t /*symbol*/) { return std::string("?"); });
}

}  // namespace burnish
