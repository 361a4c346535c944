// `burnish compile`: from a model to a library or a package.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "driver/precision.h"

namespace burnish {

enum class Dump : uint8_t { graph, loops, ll, assembly, source };

enum class Form : uint8_t { package, shared_library, static_library };

struct CompileOptions {
  ModelSource source;
  // None: the one target of the records, or else this machine.
  std::optional<std::string> target;
  std::optional<int> threads;
  std::filesystem::path output = "module.tar";  // Its suffix says what it is to be.
  bool is_temporary = false;  // A shared library to load at once, whatever its suffix.
  std::optional<std::filesystem::path> header;
  std::optional<std::filesystem::path> records;
  bool requires_records = false;
  std::string module_name = "model";
  std::vector<Dump> dumps;  // Written to the folder "<output>.dump".
};

struct CompileSummary {
  std::string target;
  int kernels = 0;
  int tunable_kernels = 0;    // Those that `tune` makes tasks of.
  int recorded_kernels = 0;   // Those of them that had a record.
  int borrowing_kernels = 0;  // Those that had none, and took a neighbour's schedule.
  int64_t weights_bytes = 0;
  int64_t arena_bytes = 0;                   // At the typical sizes.
  std::vector<std::filesystem::path> files;  // The output, and then those that go with it.
  std::vector<std::filesystem::path> dumps;
  QuantizationErrors quantization;
};

// Throws a UserError unless the suffix is that of some form.
void require_output_suffix(const std::filesystem::path& output);

CompileSummary compile(const CompileOptions& options);

}  // namespace burnish
