#include "support/thread_stack.h"

#include <pthread.h>

namespace burnish {

size_t thread_stack_bytes() { return ::pthread_get_stacksize_np(::pthread_self()); }

}  // namespace burnish
