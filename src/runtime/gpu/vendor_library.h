// A GPU vendor's library, which is opened at run time so that one build serves machines without it.
#pragma once

#include <string>
#include <vector>

#include "support/dynamic_library.h"
#include "support/error.h"

namespace burnish::gpu {

// It is never closed, since such libraries start threads of their own.
class VendorLibrary {
 public:
  // The first of `names` that the system finds. If it finds none, it throws `missing`.
  VendorLibrary(const std::vector<std::string>& names, const Diagnosis& missing);

  // Becomes a pointer to a function of any type.
  struct Function {
    template <class Signature>
    operator Signature*() const {  // NOLINT(google-explicit-constructor)
      return reinterpret_cast<Signature*>(const_cast<void*>(address));
    }
    const void* address;
  };

  const std::string& name() const { return name_; }
  Function operator[](const char* symbol) const;

 private:
  std::string name_;
  const DynamicLibrary* library_ = nullptr;
};

}  // namespace burnish::gpu
