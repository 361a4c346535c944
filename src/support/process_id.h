// A number that differs between a process and its forked child.
#pragma once

#include <cstdint>

namespace burnish {

int64_t process_id();

}  // namespace burnish
