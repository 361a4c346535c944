#include "support/dynamic_library.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include "support/error.h"
#include "support/file.h"

namespace burnish {
namespace {

// The loader searches for a bare name, and hands back the library that it already has under a name
// even when the file has been replaced. So we give it an absolute path, behind a prefix that leads
// nowhere and spells the file's inode in binary.
std::string loader_name(const Path& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  std::string name;
  for (ino_t bits = status.st_ino; bits != 0; bits >>= 1) name += (bits & 1) != 0 ? "/." : "//.";
  return name + std::filesystem::absolute(path).string();
}

std::shared_ptr<void> load_library(const Path& path, const char* cure) {
  const std::string name = loader_name(path);
  if (void* handle = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return {handle, ::dlclose};
  std::string_view reason = ::dlerror();
  if (reason.starts_with(name + ": ")) reason.remove_prefix(name.size() + 2);
  throw UserError({.cause = "the system cannot load it (" + printable(reason) + ")", .cure = cure});
}

}  // namespace

DynamicLibrary DynamicLibrary::open(const Path& path) {
  return DynamicLibrary(
      load_library(path, "compile it again, into a folder where programs may run"));
}

DynamicLibrary DynamicLibrary::from_bytes(std::string_view contents) {
  const TempDir folder;
  const Path path = folder.path() / "library";
  write_file(path, contents);
  return DynamicLibrary(load_library(path, "set TMPDIR to a folder where programs may run"));
}

std::optional<DynamicLibrary> DynamicLibrary::of_system(const std::string& name) {
  void* handle = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) return std::nullopt;
  return DynamicLibrary({handle, ::dlclose});
}

const void* DynamicLibrary::find(const std::string& symbol) const {
  return ::dlsym(handle_.get(), symbol.c_str());
}

}  // namespace burnish
