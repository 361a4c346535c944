// What must not outlive this process: its children and its temporary files.
//
// Nothing polls for Ctrl-C. A watcher cleans up and ends the process, so whatever must survive is
// written atomically or appended as it is learned.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "support/path.h"

namespace burnish {

// Runs `create` and enlists what it returns, with no clean-up in between. A child is known by its
// process group, or by its job.
Path enlist_temporary(const std::function<Path()>& create);
int64_t enlist_child(const std::function<int64_t()>& spawn);

void discharge_temporary(const Path& path);
void discharge_child(int64_t id);

// The process must end after this: whoever enlists or discharges from now on waits for ever.
void clean_up(void (*stop_children)(std::span<const int64_t>));

// Never returns once a clean-up has begun, so that its effects are not reported as failures.
void yield_to_cleanup();

}  // namespace burnish
