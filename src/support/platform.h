// The kinds of machine that code is made for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace burnish {

// armv7 is a Cortex-A in its 32-bit state, and thumbv7em a Cortex-M.
enum class Arch : uint8_t { x86_64, aarch64, armv7, thumbv7em };
enum class System : uint8_t { gnu_linux, windows, macos, bare_metal };

inline constexpr std::array all_archs{Arch::x86_64, Arch::aarch64, Arch::armv7, Arch::thumbv7em};

struct Platform {
  Arch arch;
  System system;

  bool operator==(const Platform& other) const = default;
};

inline constexpr Platform this_platform{
#if defined(__x86_64__)
    Arch::x86_64,
#elif defined(__aarch64__)
    Arch::aarch64,
#elif defined(__arm__)
    Arch::armv7,
#else
#error "Burnish runs on x86-64 and ARM"
#endif
#if defined(_WIN32)
    System::windows,
#elif defined(__APPLE__)
    System::macos,
#else
    System::gnu_linux,
#endif
};

constexpr bool is_32_bit(Arch arch) { return arch == Arch::armv7 || arch == Arch::thumbv7em; }

std::string_view to_string(Arch arch);      // As a triple spells it.
std::string_view to_string(System system);  // "Linux".
std::string to_string(Platform platform);   // "aarch64 Linux".

// "x86_64-unknown-linux-gnu". Nothing, if Burnish does not compile for the platform.
std::optional<std::string_view> triple_of(Platform platform);

std::vector<Platform> all_platforms();  // That have one.

// The platform of exactly such a triple.
std::optional<Platform> platform_of(std::string_view triple);

// ".so", ".dll" or ".dylib". Bare metal loads no libraries, and has ".a".
std::string_view library_suffix(System system);

}  // namespace burnish
