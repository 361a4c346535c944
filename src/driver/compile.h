// `burnish compile`: from a model to one self-contained library.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "frontend/load.h"

namespace burnish {

enum class Dump : uint8_t { graph, loops, ll, assembly };

struct CompileOptions {
  ModelSource source;
  // None: the one target of the records, or else this machine.
  std::optional<std::string> target;
  std::optional<int> threads;
  std::filesystem::path output;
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
  int64_t arena_bytes = 0;  // At the typical sizes.
  std::vector<std::filesystem::path> dumps;
};

CompileSummary compile(const CompileOptions& options);

}  // namespace burnish
