// Generated code tests no index, so a user's stage must be shown to stay inside its buffers.
#pragma once

#include "ir/program.h"

namespace burnish::api {

// Throws a UserError if a read may leave its buffer, an index is used outside of its axis's
// function, or there is more than one reduction. Returns what must hold of the sizes at run time.
std::vector<Requirement> check_safety(const Stage& stage);

}  // namespace burnish::api
