// Large buffers, straight from the system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace burnish {

// Zero-filled and page-aligned. All but small ones lie on huge pages where the system has them.
class Pages {
 public:
  Pages() = default;
  explicit Pages(uint64_t size_bytes);  // Running out of memory is a UserError.
  Pages(Pages&& other) noexcept;
  Pages& operator=(Pages&& other) noexcept;
  ~Pages();

  static Pages copied_from(std::span<const std::byte> bytes);

  // A copy of read-only bytes that are mapped from a file. The originals stay valid, but leave
  // memory as they are copied, so the two are never resident at once.
  static Pages moved_from_file(std::span<const std::byte> mapped);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// Whether Pages of this size would lie on huge ones.
bool gets_huge_pages(size_t size_bytes);

// Takes the code and constants of shared libraries out of this process's resident memory. Whatever
// is used again comes back by itself.
void release_library_pages();

}  // namespace burnish
