#include "support/dynamic_library.h"

#include "support/error.h"
#include "support/file.h"
#include "support/windows/handle.h"

namespace burnish {
namespace {

HMODULE load_library(const Path& path) {
  // The loader adds ".dll" to a name with no suffix, unless that ends in a dot.
  const std::wstring name = std::filesystem::absolute(path).lexically_normal().native() +
                            (path.has_extension() ? L"" : L".");
  DWORD mode = 0;
  ::SetThreadErrorMode(SEM_FAILCRITICALERRORS, &mode);  // Or a failure opens a dialogue.
  HMODULE library = ::LoadLibraryW(name.c_str());
  const std::error_code error = windows::last_error();
  ::SetThreadErrorMode(mode, nullptr);
  if (library != nullptr) return library;
  throw UserError({.cause = "the system cannot load it (" + printable(error.message()) + ")",
                   .cure = "compile it again, into a folder where programs may run"});
}

}  // namespace

DynamicLibrary DynamicLibrary::open(const Path& path) {
  return DynamicLibrary({load_library(path), ::FreeLibrary});
}

DynamicLibrary DynamicLibrary::from_bytes(std::string_view contents) {
  const auto folder = std::make_shared<const TempDir>();
  const Path path = folder->path() / "library.dll";
  write_file(path, contents);
  // The deleter keeps the folder until the library has gone.
  return DynamicLibrary(
      {load_library(path), [folder](HMODULE library) { ::FreeLibrary(library); }});
}

// Beside the program or in the system's folder, and never in the current one.
std::optional<DynamicLibrary> DynamicLibrary::of_system(const std::string& name) {
  HMODULE library =
      ::LoadLibraryExW(to_path(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (library == nullptr) return std::nullopt;
  return DynamicLibrary({library, ::FreeLibrary});
}

const void* DynamicLibrary::find(const std::string& symbol) const {
  return reinterpret_cast<const void*>(
      ::GetProcAddress(static_cast<HMODULE>(handle_.get()), symbol.c_str()));
}

}  // namespace burnish
