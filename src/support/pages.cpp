#include "support/pages.h"

#include <fmt/core.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;

size_t page_bytes() { return ::sysconf(_SC_PAGESIZE); }

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

size_t bytes_to_boundary(const void* pointer, size_t unit) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  return round_up(address, unit) - address;
}

// A buffer that fits the first-level TLB gains nothing from a huge page.
size_t page_size_for(size_t size_bytes) {
  return size_bytes > 64 * page_bytes() ? huge_page_bytes : page_bytes();
}

size_t mapped_bytes(size_t size_bytes) { return round_up(size_bytes, page_size_for(size_bytes)); }

// Of read-only bytes that a file backs. Whole pages only: the first and last may hold something
// else.
void release(std::span<const std::byte> mapped) {
  const size_t page = page_bytes();
  const size_t lead = bytes_to_boundary(mapped.data(), page);
  if (mapped.size() < lead + page) return;
  ::madvise(const_cast<std::byte*>(mapped.data() + lead), (mapped.size() - lead) / page * page,
            MADV_DONTNEED);
}

}  // namespace

Pages::Pages(size_t size_bytes) : size_(size_bytes) {
  if (size_ == 0) return;
  // Map a page too many, and trim to the alignment.
  const size_t page = page_size_for(size_);
  const size_t length = mapped_bytes(size_);
  void* start = size_ > PTRDIFF_MAX ? MAP_FAILED
                                    : ::mmap(nullptr, length + page, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    throw OutOfMemory({.cause = fmt::format(
                           "cannot allocate {} of memory",
                           format_bytes(static_cast<int64_t>(std::min<size_t>(size_, INT64_MAX)))),
                       .cure = "use smaller inputs, or a machine with more"});
  const size_t lead = bytes_to_boundary(start, page);
  data_ = static_cast<std::byte*>(start) + lead;
  if (lead > 0) ::munmap(start, lead);
  ::munmap(data_ + length, page - lead);
  if (page == huge_page_bytes) ::madvise(data_, length, MADV_HUGEPAGE);
}

Pages::Pages(Pages&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Pages::~Pages() {
  if (data_ != nullptr) ::munmap(data_, mapped_bytes(size_));
}

Pages Pages::moved_from_file(std::span<const std::byte> mapped) {
  Pages copy(mapped.size());
  for (size_t done = 0; done < mapped.size();) {
    const size_t count = std::min(huge_page_bytes, mapped.size() - done);
    std::memcpy(copy.data() + done, mapped.data() + done, count);
    done += count;
    release(mapped.first(done));  // From the start, since a fault also maps the pages around it.
  }
  return copy;
}

void release_library_pages() {
  const auto release_one = [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
    if (library->dlpi_name[0] != '/') return 0;  // The program itself, or the kernel's library.
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      const auto* start = reinterpret_cast<const std::byte*>(library->dlpi_addr + segment.p_vaddr);
      release({start, segment.p_filesz});
    }
    return 0;
  };
  ::dl_iterate_phdr(release_one, nullptr);
}

}  // namespace burnish
