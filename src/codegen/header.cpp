#include "codegen/header.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "codegen/standalone.h"
#include "runtime/abi.h"

namespace burnish {
namespace {

constexpr const char* header_text = R"({opening}, for
//   {target}
//
{ports}#ifndef BURNISH_MODULE_{name}_H
#define BURNISH_MODULE_{name}_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

#define {NAME}_INPUT_COUNT {inputs}
#define {NAME}_OUTPUT_COUNT {outputs}
#define {NAME}_DIM_COUNT {dims}

// With the runtime: pass its address to burnish_model_from_module().
struct BurnishModule;
{import}extern const struct BurnishModule {name}{module_suffix};

{standalone}#ifdef __cplusplus
}}
#endif

#endif
)";

// A model that has an accelerator needs the runtime, which drives that.
constexpr const char* standalone_text = R"({arena}
#ifndef BURNISH_RUN_OK
#define BURNISH_RUN_OK {ok}
#define BURNISH_RUN_ARENA_TOO_SMALL {arena_too_small}
#define BURNISH_RUN_BAD_SIZES {bad_sizes}  // The model cannot take these dims.
#define BURNISH_RUN_BAD_DATA {bad_data}   // The inputs' values lead to shapes that do not fit.
#endif

// The arena that a run needs, or -1 if the model cannot take these dims.{slots}
{import}int64_t {name}_arena_bytes(const int64_t* dims);

// With no runtime: runs on the calling thread, and returns one of BURNISH_RUN_*. It keeps no state,
// so calls with different arenas may overlap. It does not check the CPU's features.
//
//   dims     the sizes that are listed above; NULL if there are none
//   inputs   row-major arrays, outside the arena
//   outputs  receives the address of each output, which lies in the arena
//   shapes   receives the address of each output's shape, also in the arena; may be NULL
//   arena    any memory, in any state and at any address
{import}int {name}_run(const int64_t* dims, const void* const* inputs, const void** outputs,
    const int64_t** shapes, void* arena, size_t arena_bytes);

)";

// A model's text, in a form that cannot end a comment, join it to the next line or start a
// trigraph.
std::string inert(std::string_view text) {
  std::string result;
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte <= '~' && std::strchr("\\\"?*", byte) == nullptr;
    result += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return '"' + result + '"';
}

std::string describe_ports(const HostProgram& host) {
  const auto dimension = [&](const Index& dim) {
    const auto symbol = std::ranges::find(host.symbols, dim.as_var());
    return dim.is_constant()              ? std::to_string(dim.constant())
           : symbol != host.symbols.end() ? fmt::format("dims[{}]", symbol - host.symbols.begin())
                                          : "any";
  };
  std::string text;
  for (const auto& [array, ports] : {std::pair{"inputs", &host.inputs}, {"outputs", &host.outputs}})
    for (const Buffer& port : *ports) {
      std::vector<std::string> dims;
      for (const Index& dim : port.shape()) dims.push_back(dimension(dim));
      text += fmt::format("//   {}[{}]  {}  {}[{}]\n", array, &port - ports->data(),
                          inert(port.name()), to_string(port.dtype()), fmt::join(dims, ", "));
    }
  for (const Var& symbol : host.symbols)
    text += fmt::format("//   dims[{}]  {}  from {} to {}\n", &symbol - host.symbols.data(),
                        inert(symbol.name()), symbol.bounds().low, symbol.bounds().high);
  return text;
}

}  // namespace

std::string write_header(const Program& program, const Target& target, bool is_shared) {
  using fmt::arg;
  const HostProgram& host = program.host;
  std::string capitals = program.name;
  for (char& letter : capitals) letter = static_cast<char>(std::toupper(letter));
  const Index end = ArenaLayout(program).end;
  const std::string arena = end.is_constant() ? fmt::format("#define {}_ARENA_BYTES {}\n", capitals,
                                                            end.constant() + abi::alignment_bytes)
                                              : "";
  const char* slots = host.slot_count == 0 ? ""
                                           : "\n// Some of this model's sizes depend on the data. "
                                             "Those tensors need room beyond this.";
  const auto status = [](RunStatus value) { return static_cast<int>(value); };
  const char* linkage =
      is_shared && target.system == System::windows ? "__declspec(dllimport) " : "";
  const std::string standalone =
      fmt::format(fmt::runtime(standalone_text), arg("name", program.name), arg("arena", arena),
                  arg("slots", slots), arg("ok", status(RunStatus::ok)),
                  arg("arena_too_small", status(RunStatus::arena_too_small)),
                  arg("bad_sizes", status(RunStatus::bad_sizes)),
                  arg("bad_data", status(RunStatus::bad_data)), arg("import", linkage));
  return fmt::format(
      fmt::runtime(header_text), arg("opening", header_opening), arg("target", to_string(target)),
      arg("ports", describe_ports(host)), arg("name", program.name), arg("NAME", capitals),
      arg("inputs", host.inputs.size()), arg("outputs", host.outputs.size()),
      arg("dims", host.symbols.size()), arg("module_suffix", abi::module_suffix),
      arg("import", linkage), arg("standalone", target.has_accelerator() ? "" : standalone));
}

}  // namespace burnish
