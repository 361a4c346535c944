// A compiled library, loaded.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/abi.h"
#include "support/dynamic_library.h"
#include "support/file.h"

namespace burnish {

// Its modules are valid while it, or a copy of it, lives. Every failure is a UserError.
class Library {
 public:
  // The file is checked before the system's loader sees it, so that none of a foreign one's code
  // runs.
  explicit Library(const Path& path);
  Library(std::string_view contents, std::string name);  // The name is for messages.

  // The first module, or the one called `name` (the symbol `<name>_module`), ready to run. It is
  // refused if its ABI is newer than ours, or if this CPU lacks a feature that it needs.
  const abi::Module& module(std::string_view name = {}) const;

  // The same module, to read and not to run: it may need features that this CPU lacks.
  const abi::Module& description(std::string_view name = {}) const;

 private:
  std::string name_;
  DynamicLibrary library_;
};

// The checks that description() and module() make.
void require_readable(const abi::Module& module);
void require_runnable(const abi::Module& module);

inline std::span<const abi::Tensor> inputs_of(const abi::Module& module) {
  return {module.inputs, static_cast<size_t>(module.input_count)};
}

inline std::span<const abi::Tensor> outputs_of(const abi::Module& module) {
  return {module.outputs, static_cast<size_t>(module.output_count)};
}

inline std::span<const abi::Step> steps_of(const abi::Module& module) {
  return {module.steps, static_cast<size_t>(module.step_count)};
}

// The position of the input or output called `name`. Throws a UserError that lists them all.
int64_t find_port(std::span<const abi::Tensor> ports, std::string_view name, std::string_view noun);

// "[batch,3,224,224]". An output's dimension that is known only at run time is a "?".
std::string format_input_shape(const abi::Module& module, const abi::Tensor& input);
std::string format_output_shape(const abi::Tensor& output);

}  // namespace burnish
