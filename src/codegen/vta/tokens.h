#pragma once

#include "codegen/vta/operation.h"

namespace burnish::vta {

// Adds the fewest tokens with which the three modules, each at its own pace, give the result of
// running the operations one after another. The last is a FINISH, and waits for every STORE.
void insert_tokens(Operations& operations, const Config& config);

}  // namespace burnish::vta
