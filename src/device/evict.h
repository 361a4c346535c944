// Making memory cold.
#pragma once

#include <cstddef>
#include <span>

#include "support/platform.h"

namespace burnish {

// ARMv7 has no instruction for it that a program may use.
inline constexpr bool can_evict = !is_32_bit(this_platform.arch);

// Removes these bytes from every cache of every core, and disturbs nothing else.
void evict(std::span<const std::byte> bytes);

}  // namespace burnish
