// `run`, once there is something to run.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "pool/client/remote_devices.h"
#include "runner/command.h"

namespace burnish::cli {

struct RunOptions {
  std::string file;
  std::optional<Path> inputs;
  std::optional<Path> outputs;
  std::optional<int> threads;
  int64_t top = 0;
  RunSettings settings;
  RemoteOptions remote;
};

// All but the file and --threads.
void add_run_flags(const Command& command, RunOptions& options);
void add_threads_flag(const Command& command, std::optional<int>& threads);

// Gives the library or package, for the remote machine if there is one. It may take long, so it
// comes after the quick checks.
using FindCompiled = std::function<Path(const std::optional<protocol::Machine>& remote)>;

void run_compiled(const RunOptions& options, const FindCompiled& find, Format format);

}  // namespace burnish::cli
