// Ctrl-C. Nothing polls for it: a watcher stops our children, removes our temporary files and ends
// the process. So whatever must survive is written atomically or appended as it is learned.
#pragma once

#include <cstdint>
#include <functional>

#include "support/file.h"

namespace burnish {

// From now on an interrupt ends the process with status 130, and a request to terminate with 128
// plus its signal. Call it from main(), before any thread starts.
void exit_on_interrupt();

// The rest is how files and processes enlist for the clean-up.

// Runs `create` and enlists what it returns, with no interrupt in between.
Path enlist_temporary(const std::function<Path()>& create);
int64_t enlist_child(const std::function<int64_t()>& spawn);

void discharge_temporary(const Path& path);
void discharge_child(int64_t id);

// Never returns once a clean-up has begun, so that its effects are not reported as failures.
void yield_to_interrupt();

}  // namespace burnish
