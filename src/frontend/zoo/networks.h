// The networks behind `zoo:NAME`. Each takes the image "data" and gives 1000 scores.
#pragma once

#include "frontend/inputs.h"

namespace burnish::zoo {

Graph build_network(std::string_view name, const InputSizes& given);

}  // namespace burnish::zoo
