#include "support/pages.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "support/native_pages.h"
#include "support/text.h"

namespace burnish {

Pages::Pages(uint64_t size_bytes) {
  if (size_bytes == 0) return;
  if (size_bytes <= PTRDIFF_MAX) data_ = native::allocate_pages(size_bytes);
  if (data_ == nullptr)
    throw OutOfMemory({.cause = "cannot allocate " +
                                format_bytes(std::min<uint64_t>(size_bytes, INT64_MAX)) +
                                " of memory",
                       .cure = "use smaller inputs, or a machine with more"});
  size_ = size_bytes;
}

Pages::Pages(Pages&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Pages::~Pages() {
  if (data_ != nullptr) native::free_pages(data_, size_);
}

Pages Pages::copied_from(std::span<const std::byte> bytes) {
  Pages copy(bytes.size());
  std::ranges::copy(bytes, copy.data());
  return copy;
}

Pages Pages::moved_from_file(std::span<const std::byte> mapped) {
  Pages copy(mapped.size());
  for (size_t done = 0; done < mapped.size();) {
    const size_t count = std::min(native::huge_page_bytes, mapped.size() - done);
    std::memcpy(copy.data() + done, mapped.data() + done, count);
    done += count;
    // From the start, since a fault also maps the pages around it.
    native::release_pages(mapped.first(done));
  }
  return copy;
}

}  // namespace burnish
