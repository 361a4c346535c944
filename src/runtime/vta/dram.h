// The host's memory as the accelerator sees it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace burnish::vta {

// Bytes of the host's, at an address of the accelerator's. Regions do not overlap, and each
// transfer stays within one.
struct Region {
  uint64_t address = 0;  // In bytes. A transfer's is `dram_base` times the size of its entry.
  std::byte* data = nullptr;
  uint64_t size_bytes = 0;
  bool writable = false;

  static Region read_only(uint64_t address, std::span<const std::byte> bytes) {
    return {address, const_cast<std::byte*>(bytes.data()), bytes.size(), false};
  }
  static Region read_write(uint64_t address, std::span<std::byte> bytes) {
    return {address, bytes.data(), bytes.size(), true};
  }

  bool holds(uint64_t first, uint64_t count) const {
    return first >= address && count <= size_bytes && first - address <= size_bytes - count;
  }
  std::byte* at(uint64_t where) const { return data + (where - address); }
};

using Dram = std::span<const Region>;

// Null if no one region holds all of these bytes.
inline const Region* find_region(Dram dram, uint64_t address, uint64_t count) {
  for (const Region& region : dram)
    if (region.holds(address, count)) return &region;
  return nullptr;
}

}  // namespace burnish::vta
