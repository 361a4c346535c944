// `run`, once there is something to run.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runner/command.h"
#include "runner/inputs.h"
#include "runtime/compiled_model.h"

namespace burnish::cli {

struct RunOptions {
  std::string file;
  std::optional<Path> inputs;
  std::optional<Path> outputs;
  FillMode fill_mode = FillMode::random;
  std::optional<int> threads;
  bool prints_time = false;
  bool profiles = false;
  int64_t top = 0;
  int64_t repeat = 10;
  int64_t number = 1;
};

// All but the file and --threads.
void add_run_flags(const Command& command, RunOptions& options);
void add_threads_flag(const Command& command, std::optional<int>& threads);

// `find` gives the library or package. It may take long, so it comes after the quick checks.
void run_compiled(const RunOptions& options, const std::function<Path()>& find, Format format);

}  // namespace burnish::cli
