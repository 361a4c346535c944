// The system's loader. Every failure is a UserError that does not name the file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/path.h"

namespace burnish {

class DynamicLibrary {
 public:
  // Exactly this file as it is now: no folder is searched, and no earlier file of that name is
  // reused.
  static DynamicLibrary open(const Path& path);

  // Through a temporary file. It is gone before any of its code runs, so that a crash leaves
  // nothing behind; on Windows, when the library is unloaded.
  static DynamicLibrary from_bytes(std::string_view contents);

  // One that is installed, wherever the system finds it. Nothing, if it does not.
  static std::optional<DynamicLibrary> of_system(const std::string& name);

  // Null when there is no such symbol.
  const void* find(const std::string& symbol) const;

 private:
  explicit DynamicLibrary(std::shared_ptr<void> handle) : handle_(std::move(handle)) {}

  std::shared_ptr<void> handle_;
};

}  // namespace burnish
