#include "support/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

#include "support/native_pages.h"

#if defined(__linux__)
#include <link.h>

#include "support/linux/kernel_files.h"
#endif

namespace burnish {
namespace {

size_t page_bytes() { return ::sysconf(_SC_PAGESIZE); }

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

size_t bytes_to_boundary(const void* pointer, size_t unit) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  return round_up(address, unit) - address;
}

// A buffer that fits the first-level TLB gains nothing from a huge page.
size_t page_size_for(size_t size_bytes) {
  return size_bytes > 64 * page_bytes() ? native::huge_page_bytes : page_bytes();
}

size_t mapped_bytes(size_t size_bytes) { return round_up(size_bytes, page_size_for(size_bytes)); }

}  // namespace

std::byte* native::allocate_pages(size_t size_bytes) {
  // Map a page too many, and trim to the alignment.
  const size_t page = page_size_for(size_bytes), length = mapped_bytes(size_bytes);
  void* start =
      ::mmap(nullptr, length + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  const size_t lead = bytes_to_boundary(start, page);
  std::byte* data = static_cast<std::byte*>(start) + lead;
  if (lead > 0) ::munmap(start, lead);
  ::munmap(data + length, page - lead);
#if defined(__linux__)
  if (page == huge_page_bytes) ::madvise(data, length, MADV_HUGEPAGE);
#endif
  return data;
}

void native::free_pages(std::byte* data, size_t size_bytes) {
  ::munmap(data, mapped_bytes(size_bytes));
}

// Whole pages only: the first and last may hold something else.
void native::release_pages(std::span<const std::byte> mapped) {
  const size_t page = page_bytes(), lead = bytes_to_boundary(mapped.data(), page);
  if (mapped.size() < lead + page) return;
  ::madvise(const_cast<std::byte*>(mapped.data() + lead), (mapped.size() - lead) / page * page,
            MADV_DONTNEED);
}

#if defined(__linux__)

bool gets_huge_pages(size_t size_bytes) {
  if (page_size_for(size_bytes) != native::huge_page_bytes) return false;
  const std::string choices = read_kernel_file("/sys/kernel/mm/transparent_hugepage/enabled");
  return !choices.empty() && choices.find("[never]") == std::string::npos;
}

void release_library_pages() {
  const auto release_one = [](dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
    if (library->dlpi_name[0] != '/') return 0;  // The program itself, or the kernel's library.
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      const auto* start = reinterpret_cast<const std::byte*>(library->dlpi_addr + segment.p_vaddr);
      native::release_pages({start, segment.p_filesz});
    }
    return 0;
  };
  ::dl_iterate_phdr(release_one, nullptr);
}

#else

bool gets_huge_pages(size_t /*size_bytes*/) { return false; }

void release_library_pages() {}

#endif

}  // namespace burnish
