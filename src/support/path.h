// Paths. As text they are UTF-8 on every system, whatever Windows' code page is.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "support/text.h"

namespace burnish {

using Path = std::filesystem::path;

inline Path to_path(std::string_view text) { return std::u8string(text.begin(), text.end()); }

inline std::string to_text(const Path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

// For a message.
inline std::string name_of(const Path& path) {
  return path.empty() ? "''" : printable(to_text(path));
}

}  // namespace burnish
