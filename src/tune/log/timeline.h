#pragma once

#include <string>

#include "runtime/activity.h"

namespace burnish {

// SVG with a lane for each module, over `ms`. A lane's class is its module's name.
std::string draw_timeline(const Timeline& timeline, double ms);

}  // namespace burnish
