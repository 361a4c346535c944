#include "ir/effects.h"

#include <algorithm>

namespace burnish {

bool writes_to(const Stmt& stmt, const Buffer& buffer) {
  if (const auto* store = stmt.as<Store>())
    return std::ranges::count(store->writes, buffer, &Write::buffer) > 0;
  return std::ranges::any_of(parts_of(stmt),
                             [&](const Stmt& part) { return writes_to(part, buffer); });
}

}  // namespace burnish
