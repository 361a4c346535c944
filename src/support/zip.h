// As much of the zip format as NumPy uses: members that are stored or deflated, of any size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/file.h"

namespace burnish {

struct ZipMember {
  std::string name;
  std::string_view stored;  // Within the archive.
  bool is_deflated;
  uint64_t size;
  uint32_t checksum;
};

// Damage is a UserError, in both.
std::vector<ZipMember> list_zip(std::string_view archive);

// The member's bytes: those in the archive, or those that it puts in `buffer`.
std::string_view extract(const ZipMember& member, std::string& buffer);

// Stores, and gives every member the same date.
class ZipWriter {
 public:
  explicit ZipWriter(AtomicFile& file) : file_(file) {}

  void add(std::string_view name, std::initializer_list<std::span<const std::byte>> pieces);
  void finish();

 private:
  AtomicFile& file_;
  uint64_t written_bytes_ = 0;
  uint64_t count_ = 0;
  std::string directory_;
};

}  // namespace burnish
