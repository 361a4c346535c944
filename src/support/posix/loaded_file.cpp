#include "support/loaded_file.h"

#include <dlfcn.h>

namespace burnish {

Path loaded_file_of(const void* address) {
  Dl_info found{};
  if (::dladdr(address, &found) == 0 || found.dli_fname == nullptr) return {};
  std::error_code ignored;
  return std::filesystem::canonical(found.dli_fname, ignored);
}

}  // namespace burnish
