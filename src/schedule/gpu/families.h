// The schedule families of GPUs.
#pragma once

#include <span>

#include "schedule/family.h"

namespace burnish::gpu {

std::span<const Family> families();

}  // namespace burnish::gpu
