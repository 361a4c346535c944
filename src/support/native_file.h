// What file.h needs of each system. Every failure is a std::system_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "support/path.h"

namespace burnish::native {

// Others may read, write, replace or remove the file meanwhile. No child process inherits it.
class File {
 public:
  enum class Mode : uint8_t {
    read,
    create,  // It must not exist yet.
    append,  // It must exist.
    log,     // To read and append. It is created if it is missing.
  };

  File(const Path& path, Mode mode);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  int64_t size() const;
  std::string read(int64_t begin, int64_t end) const;  // Or less, if the file ends.
  int64_t append(std::span<const std::byte> bytes);    // Returns where they ended.

  // The whole of a file that is not empty. The mapping outlives the file's closing.
  std::span<const std::byte> map() const;

  // Keeps out others who lock it too, where the file system can. Ends with the process.
  void lock();
  void unlock();

 private:
  intptr_t handle_;
};

void unmap(std::span<const std::byte> mapped);

// In one step, with the permissions that `to` had.
void replace(const Path& from, const Path& to);

int64_t process_id();

// Where temporary folders go, and the variable of the environment that says so.
Path temporary_root();
extern const char* const temporary_variable;

// A new one that is this user's alone.
Path make_temporary_folder();

}  // namespace burnish::native
