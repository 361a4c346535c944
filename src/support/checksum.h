// The checksums that other people's formats carry.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace burnish {

inline constexpr uint32_t zip_polynomial = 0xedb88320, castagnoli_polynomial = 0x82f63b78;

// CRC-32, eight bytes at a time. Table k has what each byte adds when k more follow it.
template <uint32_t polynomial>
uint32_t extend_checksum(uint32_t checksum, std::span<const std::byte> bytes) {
  static constexpr auto tables = [] {
    std::array<std::array<uint32_t, 256>, 8> all{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t value = byte;
      for (auto& table : all) {
        for (int bit = 0; bit < 8; ++bit) value = (value >> 1) ^ ((value & 1) * polynomial);
        table[byte] = value;
      }
    }
    return all;
  }();
  uint32_t state = ~checksum;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    uint32_t next = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i)
      next ^= tables[7 - i][static_cast<uint8_t>(bytes[i]) ^ ((uint64_t{state} >> 8 * i) & 0xff)];
    state = next;
  }
  for (const std::byte byte : bytes)
    state = (state >> 8) ^ tables[0][(state ^ static_cast<uint8_t>(byte)) & 0xff];
  return ~state;
}

}  // namespace burnish
