// Reading a binary file that may be cut short or damaged. Numbers are little-endian.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/error.h"

namespace burnish {

class Fields {
 public:
  // Whatever lies beyond `bytes` throws what `too_short` makes.
  Fields(std::string_view bytes, UserError (*too_short)()) : bytes_(bytes), too_short_(too_short) {}

  uint64_t size() const { return bytes_.size(); }

  void require(uint64_t offset, uint64_t count) const {
    if (offset > size() || count > size() - offset) throw too_short_();
  }

  std::string_view text(uint64_t offset, uint64_t count) const {
    require(offset, count);
    return bytes_.substr(offset, count);
  }

  Fields part(uint64_t offset, uint64_t count) const { return {text(offset, count), too_short_}; }

  uint64_t number(uint64_t offset, uint64_t width) const {
    uint64_t value = 0;
    int shift = 0;
    for (const char byte : text(offset, width)) {
      value |= uint64_t{static_cast<uint8_t>(byte)} << shift;
      shift += 8;
    }
    return value;
  }

  uint8_t u8(uint64_t offset) const { return number(offset, 1); }
  uint16_t u16(uint64_t offset) const { return number(offset, 2); }
  uint32_t u32(uint64_t offset) const { return number(offset, 4); }
  uint64_t u64(uint64_t offset) const { return number(offset, 8); }

 private:
  std::string_view bytes_;
  UserError (*too_short_)();
};

// The other way.
inline void append_number(std::string& bytes, uint64_t value, int width) {
  for (int i = 0; i < width; ++i) bytes += static_cast<char>(value >> 8 * i);
}

}  // namespace burnish
