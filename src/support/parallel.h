// Work for several threads, outside a model's run.
#pragma once

#include <cstdint>
#include <functional>

#include "support/cpu.h"

namespace burnish {

// Calls `work` for each number below `count`, on up to `threads` threads, the caller's among them.
// All have ended when it returns, or passes on what one of them threw.
void for_each_in_parallel(int64_t count, const std::function<void(int64_t)>& work,
                          int threads = usable_cores());

}  // namespace burnish
