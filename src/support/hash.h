// Hashes that are the same on every machine and in every version, so they may be stored.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace burnish {

// XXH3's 128 bits, as 32 hexadecimal digits.
std::string hash_hex(std::span<const std::byte> bytes);
std::string hash_hex(std::string_view text);

}  // namespace burnish
