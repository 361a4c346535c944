#include "support/process_id.h"

#include <unistd.h>

namespace burnish {

int64_t process_id() { return ::getpid(); }

}  // namespace burnish
