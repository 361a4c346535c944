#include "schedule/gpu/families.h"

namespace burnish::gpu {

std::span<const Family> families() { return {}; }

}  // namespace burnish::gpu
