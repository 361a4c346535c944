// What pages.h needs of each system.
#pragma once

#include <cstddef>
#include <span>

namespace burnish::native {

inline constexpr size_t huge_page_bytes = size_t{2} << 20;

// Null if there is not that much.
std::byte* allocate_pages(size_t size_bytes);
void free_pages(std::byte* data, size_t size_bytes);

// Takes read-only bytes that a file backs out of resident memory, where the system can.
void release_pages(std::span<const std::byte> mapped);

}  // namespace burnish::native
