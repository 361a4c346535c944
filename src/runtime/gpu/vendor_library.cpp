#include "runtime/gpu/vendor_library.h"

#include <fmt/format.h>

namespace burnish::gpu {

VendorLibrary::VendorLibrary(const std::vector<std::string>& names, const Diagnosis& missing) {
  for (const std::string& name : names) {
    if (const std::optional<DynamicLibrary> found = DynamicLibrary::of_system(name)) {
      name_ = name;
      library_ = new DynamicLibrary(*found);
      return;
    }
  }
  throw UserError(missing);
}

VendorLibrary::Function VendorLibrary::operator[](const char* symbol) const {
  if (const void* address = library_->find(symbol)) return {address};
  throw UserError({.where = name_,
                   .cause = fmt::format("it is too old to have {}", symbol),
                   .cure = "upgrade it"});
}

}  // namespace burnish::gpu
