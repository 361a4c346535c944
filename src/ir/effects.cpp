#include "ir/effects.h"

#include <algorithm>

#include "ir/instructions.h"

namespace burnish {

bool writes_to(const Stmt& stmt, const Buffer& buffer) {
  if (const auto* store = stmt.as<Store>())
    return std::ranges::count(store->writes, buffer, &Write::buffer) > 0;
  if (const auto* intrinsic = stmt.as<Intrinsic>())
    return intrinsic->instruction == Instruction::dma_store &&
           intrinsic->places[1].buffer == buffer;
  return std::ranges::any_of(parts_of(stmt),
                             [&](const Stmt& part) { return writes_to(part, buffer); });
}

}  // namespace burnish
