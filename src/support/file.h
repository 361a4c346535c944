// Files. Every failure is a UserError that names the path and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/native_file.h"
#include "support/path.h"

namespace burnish {

// A regular file's bytes, mapped read-only.
class MappedFile {
 public:
  explicit MappedFile(const Path& path);
  MappedFile(MappedFile&& other) noexcept;
  MappedFile& operator=(MappedFile&& other) noexcept;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }
  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()};
  }

 private:
  std::span<const std::byte> bytes_;
};

std::string read_file(const Path& path);

// Replaces `path` at once with all of `contents`, or leaves it alone.
void write_file(const Path& path, std::span<const std::byte> contents);
void write_file(const Path& path, std::string_view contents);

// A file that is written under a temporary name beside its destination, and appears there whole or
// not at all. Make it before the long work, so that an unwritable destination fails early.
class AtomicFile {
 public:
  explicit AtomicFile(Path destination);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();  // Removes the temporary file, unless it was committed.

  const Path& destination() const { return destination_; }
  const Path& path() const { return temporary_; }  // At first empty.

  void append(std::span<const std::byte> contents);
  void append(std::string_view contents);
  void take(const Path& file);  // Moves it in, in place of what was appended.
  void commit();

 private:
  Path destination_;
  Path resolved_;  // The destination with its symbolic links followed.
  Path temporary_;
};

// A file that only grows, by whole lines. It is created if it is missing.
class LineFile {
 public:
  explicit LineFile(Path path);

  // Adds the newline, and hands the line to the system in one piece before it returns. A last line
  // that an earlier crash left unfinished is ended first.
  void append(std::string_view line);

  // The whole lines that other writers have added since this was opened, or last asked.
  std::string read_others();

 private:
  Path path_;
  std::optional<native::File> file_;
  int64_t seen_bytes_ = 0;
  std::string others_;  // Seen, and not yet asked for.
};

// A private folder that is removed with all it holds, on an interrupt too.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }

 private:
  Path path_;
};

}  // namespace burnish
