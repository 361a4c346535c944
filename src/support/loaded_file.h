#pragma once

#include "support/path.h"

namespace burnish {

// The library or program that holds this static variable. Empty if the system does not say.
Path loaded_file_of(const void* address);

}  // namespace burnish
