#include "support/native_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

#include "support/posix/descriptor.h"

namespace burnish::native {
namespace {

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

}  // namespace

File::File(const Path& path, Mode mode) {
  constexpr mode_t everyone_reads_and_writes = 0666;  // Before the umask.
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  constexpr std::array flags{O_RDONLY | O_NONBLOCK, O_WRONLY | O_CREAT | O_EXCL,
                             O_WRONLY | O_APPEND, O_RDWR | O_APPEND | O_CREAT};
  handle_ = checked(::open(path.c_str(), flags.at(static_cast<size_t>(mode)) | O_CLOEXEC,
                           everyone_reads_and_writes));
}

File::~File() { ::close(handle_); }

int64_t File::size() const {
  struct stat status{};
  checked(::fstat(handle_, &status));
  return status.st_size;
}

std::string File::read(int64_t begin, int64_t end) const {
  std::string text(std::max<int64_t>(end - begin, 0), '\0');
  text.resize(
      checked(posix::retry([&] { return ::pread(handle_, text.data(), text.size(), begin); })));
  return text;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file.
int64_t File::append(std::span<const std::byte> bytes) {
  constexpr size_t most_at_once = size_t{1} << 30;  // macOS refuses 2 GiB.
  while (!bytes.empty())
    bytes = bytes.subspan(checked(posix::retry(
        [&] { return ::write(handle_, bytes.data(), std::min(bytes.size(), most_at_once)); })));
  return ::lseek(handle_, 0, SEEK_CUR);
}

std::span<const std::byte> File::map() const {
  const int64_t bytes = size();
  if (bytes > PTRDIFF_MAX) throw std::system_error(ENOMEM, std::generic_category());
  const void* data = ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, handle_, 0);
  if (data == MAP_FAILED) checked(-1);
  return {static_cast<const std::byte*>(data), static_cast<size_t>(bytes)};
}

void File::lock() {
  posix::retry([&] { return ::flock(handle_, LOCK_EX); });
}

void File::unlock() { ::flock(handle_, LOCK_UN); }

void unmap(std::span<const std::byte> mapped) {
  ::munmap(const_cast<std::byte*>(mapped.data()), mapped.size());
}

void replace(const Path& from, const Path& to) {
  if (struct stat existing{}; ::stat(to.c_str(), &existing) == 0)
    ::chmod(from.c_str(), existing.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
  checked(::rename(from.c_str(), to.c_str()));
}

int64_t process_id() { return ::getpid(); }

const char* const temporary_variable = "TMPDIR";

Path temporary_root() {
  const char* chosen = std::getenv(temporary_variable);
  return std::filesystem::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
}

Path make_temporary_folder() {
  std::string pattern = temporary_root() / "burnish-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) checked(-1);
  return pattern;
}

}  // namespace burnish::native
