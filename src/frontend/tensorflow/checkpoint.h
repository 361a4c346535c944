// Reads the values of a SavedModel's variables.
#pragma once

#include <map>
#include <string>

#include "frontend/common/stored.h"

namespace burnish::tensorflow {

// By the names that they were saved under. The files are PREFIX.index and PREFIX.data-*, which stay
// mapped while a tensor uses them.
std::map<std::string, StoredTensor> read_checkpoint(const Path& prefix);

// Whether these are the contents of an index.
bool is_checkpoint_index(std::string_view contents);

}  // namespace burnish::tensorflow
