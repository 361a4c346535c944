// `tracker`, `server` and `query`, and the flags of the commands that use their devices.
#pragma once

#include "pool/client/remote_devices.h"
#include "runner/command.h"

namespace burnish::cli {

void add_pool_commands(const Command& root);

void add_remote_flags(const Command& command, RemoteOptions& options);

// Throws a UsageError if they contradict each other, or some would have no effect.
void check_remote_flags(const RemoteOptions& options);

}  // namespace burnish::cli
