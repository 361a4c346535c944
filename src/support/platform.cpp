#include "support/platform.h"

#include <array>

namespace burnish {
namespace {

struct NamedPlatform {
  Platform platform;
  std::string_view triple;
};

// Libraries and records store these triples.
constexpr auto platforms = std::to_array<NamedPlatform>({
    {{Arch::x86_64, System::gnu_linux}, "x86_64-unknown-linux-gnu"},
    {{Arch::aarch64, System::gnu_linux}, "aarch64-unknown-linux-gnu"},
    {{Arch::armv7, System::gnu_linux}, "armv7-unknown-linux-gnueabihf"},
    {{Arch::x86_64, System::windows}, "x86_64-pc-windows-msvc"},
    {{Arch::x86_64, System::macos}, "x86_64-apple-macos"},
    {{Arch::aarch64, System::macos}, "arm64-apple-macos"},
    {{Arch::aarch64, System::bare_metal}, "aarch64-none-elf"},
    {{Arch::armv7, System::bare_metal}, "armv7a-none-eabihf"},
    {{Arch::thumbv7em, System::bare_metal}, "thumbv7em-none-eabihf"},
});

}  // namespace

std::string_view to_string(Arch arch) {
  constexpr std::array names{"x86_64", "aarch64", "armv7", "thumbv7em"};
  return names.at(static_cast<size_t>(arch));
}

std::string_view to_string(System system) {
  constexpr std::array names{"Linux", "Windows", "macOS", "bare metal"};
  return names.at(static_cast<size_t>(system));
}

std::string to_string(Platform platform) {
  return std::string(to_string(platform.arch)).append(" ").append(to_string(platform.system));
}

std::optional<std::string_view> triple_of(Platform platform) {
  for (const NamedPlatform& named : platforms)
    if (named.platform == platform) return named.triple;
  return std::nullopt;
}

std::vector<Platform> all_platforms() {
  std::vector<Platform> all;
  for (const NamedPlatform& named : platforms) all.push_back(named.platform);
  return all;
}

std::optional<Platform> platform_of(std::string_view triple) {
  for (const NamedPlatform& named : platforms)
    if (named.triple == triple) return named.platform;
  return std::nullopt;
}

std::string_view library_suffix(System system) {
  constexpr std::array suffixes{".so", ".dll", ".dylib", ".a"};
  return suffixes.at(static_cast<size_t>(system));
}

}  // namespace burnish
