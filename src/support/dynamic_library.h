// Loading freestanding shared libraries: those that import nothing and have no initialisers.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "support/file.h"

namespace burnish {

// Whether a file that starts with these bytes claims to be machine code.
bool looks_like_library(std::string_view contents);

class DynamicLibrary {
 public:
  // Checks the file before the system's loader sees it, so that one that is empty, truncated,
  // foreign or for another machine is a UserError, and none of its code runs. Loads exactly this
  // file as it is now: no folder is searched, and no earlier file of that name is reused.
  explicit DynamicLibrary(const Path& path);

  // Null when there is no such symbol.
  const void* find(const std::string& symbol) const;

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace burnish
