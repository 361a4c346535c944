// `burnish server`: lends this machine to clients, one at a time, each with a fresh worker.
#pragma once

#include <string>
#include <vector>

#include "pool/daemon.h"

namespace burnish {

struct ServerOptions {
  DaemonOptions daemon;
  std::optional<Endpoint> tracker;
  std::string key;
  std::string public_host;          // Where clients find it, if not where the tracker sees it.
  std::vector<std::string> worker;  // The command that starts one. None: this program's own.
  int64_t most_upload_bytes = int64_t{4} << 30;  // That a session holds at once.
  int64_t cache_bytes = int64_t{256} << 20;
};

[[noreturn]] void run_server(const ServerOptions& options);

}  // namespace burnish
