// A clock that stands still while the calling thread is off its core.
#pragma once

#include <chrono>

namespace burnish {

std::chrono::nanoseconds thread_running_time();

}  // namespace burnish
