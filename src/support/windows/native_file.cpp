#include "support/native_file.h"

#include <algorithm>
#include <array>

#include "support/windows/handle.h"

namespace burnish::native {
namespace {

using windows::require;
using windows::to_handle;

OVERLAPPED at_offset(uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

// A lock keeps readers out too, so ours is on a byte that no file reaches.
constexpr uint64_t locked_offset = uint64_t{1} << 62;

}  // namespace

File::File(const Path& path, Mode mode) {
  struct Opening {
    DWORD access;
    DWORD disposition;
  };
  constexpr std::array<Opening, 4> openings{{{GENERIC_READ, OPEN_EXISTING},
                                             {GENERIC_WRITE, CREATE_NEW},
                                             {FILE_APPEND_DATA, OPEN_EXISTING},
                                             {GENERIC_READ | FILE_APPEND_DATA, OPEN_ALWAYS}}};
  const auto [access, disposition] = openings.at(static_cast<size_t>(mode));
  HANDLE file =
      ::CreateFileW(path.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                    nullptr, disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
  require(file != INVALID_HANDLE_VALUE);
  handle_ = reinterpret_cast<intptr_t>(file);
}

File::~File() { ::CloseHandle(to_handle(handle_)); }

int64_t File::size() const {
  LARGE_INTEGER bytes{};
  require(::GetFileSizeEx(to_handle(handle_), &bytes));
  return bytes.QuadPart;
}

std::string File::read(int64_t begin, int64_t end) const {
  std::string text(std::clamp<int64_t>(end - begin, 0, INT32_MAX), '\0');
  OVERLAPPED place = at_offset(begin);
  DWORD count = 0;
  require(::ReadFile(to_handle(handle_), text.data(), text.size(), &count, &place) ||
          ::GetLastError() == ERROR_HANDLE_EOF);
  text.resize(count);
  return text;
}

int64_t File::append(std::span<const std::byte> bytes) {
  constexpr size_t most_at_once = size_t{1} << 30;
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count))
    require(::WriteFile(to_handle(handle_), bytes.data(), std::min(bytes.size(), most_at_once),
                        &count, nullptr));
  return size();
}

std::span<const std::byte> File::map() const {
  const auto bytes = static_cast<size_t>(size());
  const windows::Handle mapping(
      ::CreateFileMappingW(to_handle(handle_), nullptr, PAGE_READONLY, 0, 0, nullptr));
  require(static_cast<bool>(mapping));
  const void* data = ::MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, bytes);
  require(data != nullptr);
  return {static_cast<const std::byte*>(data), bytes};
}

void File::lock() {
  OVERLAPPED place = at_offset(locked_offset);
  ::LockFileEx(to_handle(handle_), LOCKFILE_EXCLUSIVE_LOCK, 0, 1, 0, &place);
}

void File::unlock() {
  OVERLAPPED place = at_offset(locked_offset);
  ::UnlockFileEx(to_handle(handle_), 0, 1, 0, &place);
}

void unmap(std::span<const std::byte> mapped) { ::UnmapViewOfFile(mapped.data()); }

// The new file has its folder's permissions.
void replace(const Path& from, const Path& to) {
  // A virus scanner or the indexer often holds a new file for a moment.
  for (DWORD wait_ms = 1; !::MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING);
       wait_ms *= 2) {
    const DWORD error = ::GetLastError();
    require(wait_ms < 1000 && (error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION));
    ::Sleep(wait_ms);
  }
}

int64_t process_id() { return ::GetCurrentProcessId(); }

const char* const temporary_variable = "TMP";

Path temporary_root() {
  std::wstring path(MAX_PATH + 1, L'\0');
  path.resize(::GetTempPathW(path.size(), path.data()));
  return path;
}

Path make_temporary_folder() {
  for (int attempt = 0;; ++attempt) {
    Path path = temporary_root() /
                (windows::temporary_prefix(::GetCurrentProcessId()) + std::to_wstring(attempt));
    if (::CreateDirectoryW(path.c_str(), nullptr)) return path;
    require(::GetLastError() == ERROR_ALREADY_EXISTS);
  }
}

}  // namespace burnish::native
