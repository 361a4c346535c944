#pragma once

#include <cstdint>
#include <span>

#include "support/error.h"
#include "support/file.h"

namespace burnish {

// Gives `read` the bytes as a file, alone in its folder. It may refuse them, and fail no other way.
template <class Read>
void try_reader(std::span<const uint8_t> bytes, Read read) {
  static const TempDir folder;
  const Path path = folder.path() / "input";
  std::filesystem::remove(path);  // Replacing a file would wait for the disk.
  write_file(path, std::as_bytes(bytes));
  try {
    read(path);
  } catch (const UserError&) {
    return;
  }
}

}  // namespace burnish
