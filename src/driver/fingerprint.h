// Telling whether two sources would compile to the same library.
#pragma once

#include <string>

#include "frontend/load.h"

namespace burnish {

// Hashes a model as it is now, with whatever files it draws on, and all that its source says about
// how to read it. Where the files lie makes no difference.
std::string fingerprint(const ModelSource& source);

}  // namespace burnish
