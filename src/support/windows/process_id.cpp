#include "support/process_id.h"

#include "support/windows/handle.h"

namespace burnish {

int64_t process_id() { return ::GetCurrentProcessId(); }

}  // namespace burnish
