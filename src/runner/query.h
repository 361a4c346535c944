// `query`: a tracker's servers and queues.
#pragma once

#include "pool/daemon.h"
#include "runner/command.h"

namespace burnish::cli {

struct QueryOptions {
  Endpoint tracker{"127.0.0.1", tracker_ports.first};
  Security security;
};

void query_command(const QueryOptions& options, Format format);

}  // namespace burnish::cli
