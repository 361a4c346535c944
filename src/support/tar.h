// Archives of plain files, as tar, bsdtar and Python write them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/file.h"

namespace burnish {

struct TarMember {
  std::string path;           // Relative, and with no "." or ".." in it.
  std::string_view contents;  // Starts at a multiple of 512 bytes in the archive.
};

bool looks_like_tar(std::string_view contents);

// Leaves folders out. Damage, a link, a device, or a path that leads out of the archive is a
// UserError.
std::vector<TarMember> read_tar(std::string_view archive);

// The same members make the same bytes: there are no owners and no dates. Paths are short.
void write_tar(AtomicFile& file, std::span<const TarMember> members);

}  // namespace burnish
