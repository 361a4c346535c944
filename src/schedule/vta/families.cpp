#include "schedule/vta/families.h"

namespace burnish::vta {

std::span<const Family> families() { return {}; }

}  // namespace burnish::vta
