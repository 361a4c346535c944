// The calling thread's stack.
#pragma once

#include <cstddef>

namespace burnish {

// All of it, used or not. Zero if the system does not say.
size_t thread_stack_bytes();

}  // namespace burnish
