#include "support/thread_stack.h"

#include <windows.h>

namespace burnish {

size_t thread_stack_bytes() {
  ULONG_PTR low = 0, high = 0;
  ::GetCurrentThreadStackLimits(&low, &high);
  return high - low;
}

}  // namespace burnish
