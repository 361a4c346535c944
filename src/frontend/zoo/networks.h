// The networks behind `zoo:NAME`. Each takes the image "data" and gives 1000 scores.
#pragma once

#include "frontend/load.h"

namespace burnish::zoo {

Graph build_network(std::string_view name, const InputShapes& shapes);

}  // namespace burnish::zoo
