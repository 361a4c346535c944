// The VTA accelerator's schedule families.
#pragma once

#include <span>

#include "schedule/family.h"

namespace burnish::vta {

std::span<const Family> families();

}  // namespace burnish::vta
