// What a statement does to its buffers.
#pragma once

#include "ir/stmt.h"

namespace burnish {

bool writes_to(const Stmt& stmt, const Buffer& buffer);

}  // namespace burnish
