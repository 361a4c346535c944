// What this folder's sources share. Nothing outside it includes this.
#pragma once

#include <windows.h>

#include <cstdint>
#include <string>
#include <system_error>
#include <utility>

namespace burnish::windows {

class Handle {
 public:
  // Windows has two ways to say that there is none.
  explicit Handle(HANDLE handle = nullptr)
      : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Handle() {
    if (handle_ != nullptr) ::CloseHandle(handle_);
  }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  HANDLE release() { return std::exchange(handle_, nullptr); }

 private:
  HANDLE handle_;
};

// For the portable headers, which keep a handle as an integer.
inline HANDLE to_handle(intptr_t number) {
  return reinterpret_cast<HANDLE>(number);  // NOLINT(performance-no-int-to-ptr)
}

inline std::error_code last_error() {
  return {static_cast<int>(::GetLastError()), std::system_category()};
}

inline void require(bool succeeded) {
  if (!succeeded) throw std::system_error(last_error());
}

// How the names of a process's temporary files and folders begin. Windows removes no file that is
// in use, so a process that is killed leaves them for its parent to sweep up.
inline std::wstring temporary_prefix(DWORD process) {
  return L"burnish-" + std::to_wstring(process) + L"-";
}

}  // namespace burnish::windows
