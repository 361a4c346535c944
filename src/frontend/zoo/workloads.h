// The single operators behind `op:KIND,key=value,...`.
#pragma once

#include "frontend/inputs.h"

namespace burnish::zoo {

// `text` is what follows "op:".
Graph build_workload(std::string_view text, const InputSizes& given);

}  // namespace burnish::zoo
