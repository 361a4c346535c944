// Making memory cold.
#pragma once

#include <cstddef>
#include <span>

namespace burnish {

// Removes these bytes from every cache of every core, and disturbs nothing else.
void evict(std::span<const std::byte> bytes);

}  // namespace burnish
