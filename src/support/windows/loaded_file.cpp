#include "support/loaded_file.h"

#include <windows.h>

#include <string>

namespace burnish {

Path loaded_file_of(const void* address) {
  constexpr DWORD longest_path = 32768;
  HMODULE module = nullptr;
  if (::GetModuleHandleExW(
          GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
          static_cast<LPCWSTR>(address), &module) == 0)
    return {};
  std::wstring name(longest_path, L'\0');
  name.resize(::GetModuleFileNameW(module, name.data(), longest_path));
  return name;
}

}  // namespace burnish
