#include "support/pages.h"

#include "support/native_pages.h"
#include "support/windows/handle.h"

namespace burnish {

std::byte* native::allocate_pages(size_t size_bytes) {
  return static_cast<std::byte*>(
      ::VirtualAlloc(nullptr, size_bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
}

void native::free_pages(std::byte* data, size_t /*size_bytes*/) {
  ::VirtualFree(data, 0, MEM_RELEASE);
}

// Unlocking pages that are not locked takes them out of the working set.
void native::release_pages(std::span<const std::byte> mapped) {
  ::VirtualUnlock(const_cast<std::byte*>(mapped.data()), mapped.size());
}

// They take a privilege that hardly any account has.
bool gets_huge_pages(size_t /*size_bytes*/) { return false; }

void release_library_pages() {}

}  // namespace burnish
