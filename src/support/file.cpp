#include "support/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "support/error.h"
#include "support/interrupt.h"
#include "support/posix.h"
#include "support/text.h"

namespace burnish {
namespace {

namespace fs = std::filesystem;
using posix::Descriptor;

constexpr mode_t everyone_reads_and_writes = 0666;  // Before the umask.

UserError file_error(const Path& path, std::string cause, std::string cure) {
  return UserError({.where = path.empty() ? "''" : printable(path.string()),
                    .cause = std::move(cause),
                    .cure = std::move(cure)});
}

UserError cannot_read(const Path& path, int error = errno) {
  if (error == ENOENT) return file_error(path, "no such file", "check the path");
  return file_error(path, fmt::format("cannot read it ({})", posix::reason(error)),
                    "check the path and its permissions");
}

UserError cannot_write(const Path& path, int error = errno) {
  if (error == ENOENT && !path.empty())
    return file_error(path, "cannot write it, since its folder does not exist",
                      "create the folder or choose another path");
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  return file_error(path, fmt::format("cannot write it ({})", posix::reason(error)),
                    full ? "free some space" : "choose a path that you may write to");
}

void require_regular(const Path& path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) throw file_error(path, "it is a folder", "name a file");
  if (!S_ISREG(status.st_mode))
    throw file_error(path, "it is a device, a pipe or a socket", "name an ordinary file");
}

// Returns whether the file exists.
bool require_writable(const Path& path, struct stat& status) {
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT && path.has_filename()) return false;
    throw cannot_write(path);
  }
  require_regular(path, status);
  if (::access(path.c_str(), W_OK) != 0) throw cannot_write(path);
  return true;
}

std::string read_range(int descriptor, int64_t begin, int64_t end) {
  std::string text(std::max<int64_t>(end - begin, 0), '\0');
  const ssize_t count =
      posix::retry([&] { return ::pread(descriptor, text.data(), text.size(), begin); });
  text.resize(std::max<ssize_t>(count, 0));
  return text;
}

void write_all(int descriptor, std::span<const std::byte> bytes, const Path& path) {
  while (!bytes.empty()) {
    const ssize_t count =
        posix::retry([&] { return ::write(descriptor, bytes.data(), bytes.size()); });
    if (count < 0) throw cannot_write(path);
    bytes = bytes.subspan(count);
  }
}

bool ends_in_mid_line(int descriptor) {
  const off_t size = ::lseek(descriptor, 0, SEEK_END);
  char last = '\n';
  return size > 0 && ::pread(descriptor, &last, 1, size - 1) == 1 && last != '\n';
}

void remove_temporary(const Path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
  discharge_temporary(path);
}

}  // namespace

MappedFile::MappedFile(const Path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) throw cannot_read(path);
  require_regular(path, status);
  if (status.st_size == 0) return;
  const void* data = ::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) throw cannot_read(path);
  bytes_ = {static_cast<const std::byte*>(data), static_cast<size_t>(status.st_size)};
}

MappedFile::MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
  std::swap(bytes_, other.bytes_);
  return *this;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) ::munmap(const_cast<std::byte*>(bytes_.data()), bytes_.size());
}

std::string read_file(const Path& path) { return std::string(MappedFile(path).text()); }

void write_file(const Path& path, std::span<const std::byte> contents) {
  AtomicFile file(path);
  file.append(contents);
  file.commit();
}

void write_file(const Path& path, std::string_view contents) {
  write_file(path, std::as_bytes(std::span(contents)));
}

AtomicFile::AtomicFile(Path destination) : destination_(std::move(destination)) {
  struct stat existing{};
  const bool exists = require_writable(destination_, existing);
  std::error_code error;
  // Absolute, so that no program mistakes the temporary path for a flag.
  resolved_ = exists ? fs::canonical(destination_, error) : fs::absolute(destination_, error);
  if (error) throw cannot_write(destination_, error.value());

  temporary_ = enlist_temporary([&] {
    for (int attempt = 0;; ++attempt) {
      Path path = resolved_.parent_path() / fmt::format(".burnish-{}-{}.tmp", ::getpid(), attempt);
      const Descriptor file(
          ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, everyone_reads_and_writes));
      if (file) return path;
      if (errno != EEXIST) throw cannot_write(destination_);
    }
  });
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) remove_temporary(temporary_);
}

void AtomicFile::append(std::span<const std::byte> contents) {
  const Descriptor file(::open(temporary_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (!file) {
    const int error = errno;
    yield_to_interrupt();
    throw cannot_write(destination_, error);
  }
  write_all(file.get(), contents, destination_);
}

void AtomicFile::commit() {
  // A file that was private stays private.
  if (struct stat existing{}; ::stat(resolved_.c_str(), &existing) == 0)
    ::chmod(temporary_.c_str(), existing.st_mode & ACCESSPERMS);
  if (::rename(temporary_.c_str(), resolved_.c_str()) != 0) {
    const int error = errno;
    yield_to_interrupt();
    throw cannot_write(destination_, error);
  }
  discharge_temporary(std::exchange(temporary_, {}));
}

LineFile::LineFile(Path path) : path_(std::move(path)) {
  struct stat existing{};
  require_writable(path_, existing);
  descriptor_ =
      ::open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, everyone_reads_and_writes);
  if (descriptor_ < 0) throw cannot_write(path_);
  seen_bytes_ = existing.st_size;
}

LineFile::~LineFile() { ::close(descriptor_); }

void LineFile::append(std::string_view line) {
  const std::string text = fmt::format("{}{}\n", ends_in_mid_line(descriptor_) ? "\n" : "", line);
  yield_to_interrupt();
  write_all(descriptor_, std::as_bytes(std::span(text)), path_);
  const int64_t end = ::lseek(descriptor_, 0, SEEK_CUR);
  others_ += read_range(descriptor_, std::exchange(seen_bytes_, end), end - std::ssize(text));
}

std::string LineFile::read_others() {
  std::string text = read_range(descriptor_, seen_bytes_, ::lseek(descriptor_, 0, SEEK_END));
  text.resize(text.rfind('\n') + 1);
  seen_bytes_ += std::ssize(text);
  return std::exchange(others_, {}) + text;
}

TempDir::TempDir()
    : path_(enlist_temporary([] {
        const char* chosen = std::getenv("TMPDIR");
        const Path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
        std::string pattern = (parent / "burnish-XXXXXX").string();
        if (::mkdtemp(pattern.data()) == nullptr)
          throw file_error(
              parent, fmt::format("cannot make a temporary folder there ({})", posix::reason()),
              "set TMPDIR to a folder that you may write to");
        return Path(pattern);
      })) {}

TempDir::~TempDir() { remove_temporary(path_); }

}  // namespace burnish
